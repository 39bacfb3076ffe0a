import type { Entries } from "../design/forms";
import type { Channel, ChannelField, ChannelKind, ChannelsAnswer } from "../wire/schema";

/** A stored channel may be of a kind that this host does not have. */
export function kindOf({ setups }: ChannelsAnswer, channel: Channel): ChannelKind | undefined {
  return setups.find(({ name }) => name === channel.kind);
}

export function can(kind: ChannelKind | undefined, ability: "listens" | "hook"): boolean {
  return kind?.abilities.includes(ability) ?? false;
}

/** A field's entry in a form, apart from the form's own. */
export function entryOf({ name }: ChannelField): string {
  return `field ${name}`;
}

/** The kind's fields as `set_channel` takes them. A blank one is left out. */
export function valuesOf({ fields }: ChannelKind, entries: Entries): Record<string, string | boolean> {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const text = entries.text(entryOf(field));
      return text ? [[field.name, field.form === "switch" || text]] : [];
    }),
  );
}
