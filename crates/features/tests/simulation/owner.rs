//! What the owner does, at any moment.

use engine::flow::{approvals, control, granting, requests};
use engine::state::{self, agents, receipts, settings};
use engine::{Cx, cycle};
use features::chats;
use kernel::authority::{Decision, Mode, Need, Right, Terms};
use kernel::control::ControlAction::{self, *};
use kernel::model::{Api, Endpoint, ToolStyle};
use kernel::price::Price;
use kernel::run::Who;
use kernel::{ControlId, ConversationId, GrantId, OperationId, Scope, UsdMicros};
use store::Result;
use wire::Answer;

use crate::dice::Dice;
use crate::parts::Rule;
use crate::world::World;

pub const AGENTS: [&str; 2] = ["abide", "bo"];
pub const PRICE: Price = Price {
    input: UsdMicros(1_000_000),
    output: UsdMicros(10_000_000),
    cache_read: None,
    cache_write: None,
    tiers: Vec::new(),
    minute: None,
    characters: None,
};

/// Tight enough for most lives to reach one.
pub struct Limits {
    pub day_calls: i64,
    pub day_usd_micros: i64,
    pub run_calls: i64,
    pub concurrency: i64,
    pub receiver_drops_repeats: bool,
}

impl Limits {
    pub fn roll(dice: &mut Dice) -> Self {
        Self {
            day_calls: dice.one_of(&[8, 25, 1000, 1000]),
            day_usd_micros: dice.one_of(&[50_000, 150_000, 9_000_000, 9_000_000]),
            run_calls: dice.one_of(&[3, 8, 1000]),
            concurrency: dice.one_of(&[1, 3, 100]),
            receiver_drops_repeats: dice.chance(30),
        }
    }
}

pub fn set_up(cx: &Cx, limits: &Limits) -> Result<()> {
    cycle::create_home(cx, "UTC", "/workspace")?;
    agents::create(cx, AGENTS[1], "", "/other")?;

    let endpoint = Endpoint {
        extra: Default::default(),
        preset: None,
        sampling: Default::default(),
        api: Api::OpenaiChat,
        url: None,
        model: "model".into(),
        tools: ToolStyle::Native,
        vision: false,
        context_tokens: 10_000,
        max_output: 1000,
    };
    state::models::set(cx, "model", &endpoint, None)?;
    state::models::set_price(cx, "model", Some(PRICE))?;
    let may_repeat = limits.receiver_drops_repeats;
    let channel = chats::Configured {
        name: "webhook".into(),
        kind: "webhook".into(),
        settings: Default::default(),
        sealed: [("key".into(), b"sealed".into())].into(),
        manner: kernel::channel::Manner { listens: false, prefix: '/', may_repeat, looks_up: false },
        paused: false,
    };
    chats::set(cx, &channel)?;
    [
        ("budget.day.calls", limits.day_calls.into()),
        ("budget.day.usd", (limits.day_usd_micros as f64 / 1e6).into()),
        ("budget.run.calls", limits.run_calls.into()),
        ("budget.concurrency", limits.concurrency.into()),
        ("budget.queue", 24.into()),
    ]
    .into_iter()
    .try_for_each(|(key, value)| settings::set(cx, &Scope::Home, key, Some(value)))
}

#[derive(Debug, Clone)]
pub enum Order {
    /// The text is its idempotency key too.
    Say {
        text: String,
        agent: Option<&'static str>,
        conversation: Option<ConversationId>,
    },
    Control(Scope, ControlAction),
    Lift(ControlId),
    Decide(OperationId, Decision),
    Revoke(GrantId),
    Grant(Right, Mode),
    /// A feature's.
    Own(Rule),
}

impl Order {
    pub fn carry_out(&self, cx: &Cx) -> Result<Answer> {
        match self {
            Self::Say { text, agent, conversation } => {
                return receipts::once(cx, text, text, || {
                    requests::say(cx, *agent, conversation.as_ref(), text, &[])
                });
            }
            Self::Control(target, action) => {
                control::apply(cx, &control::Order::new(target, *action, Who::Person, Some("Why."), cx.now))?;
            }
            Self::Lift(control) => control::lift(cx, control, Who::Person)?,
            Self::Decide(operation, decision) => approvals::decide(cx, operation, *decision)?,
            Self::Revoke(grant) => granting::revoke(cx, grant)?,
            &Self::Grant(right, mode) => {
                let terms = Terms::allowing(Scope::Home, Need::new(right, "*"));
                granting::give(cx, Terms { mode, when_marked: mode == Mode::Allow, ..terms }, None)?;
            }
            Self::Own(rule) => (rule.1)(cx)?,
        }
        Ok(Answer::Done)
    }
}

impl World<'_> {
    pub fn message(&mut self, conversation: Option<ConversationId>) -> Order {
        let agent = conversation.is_none().then(|| self.dice.one_of(&AGENTS));
        let say = Order::Say { text: format!("Message {}.", self.sent.len()), agent, conversation };
        self.sent.push(say.clone());
        say
    }

    pub fn order(&mut self) -> Option<Order> {
        let rights = [Right::Write, Right::Write, Right::Model];
        Some(match self.dice.below(130) {
            0..28
                if self
                    .db()
                    .column::<String>("SELECT id FROM runs WHERE phase <> 'ended'", ())
                    .unwrap()
                    .len()
                    > 6 =>
            {
                return None;
            }
            0..28 => self.message(None),
            28..38 => {
                let conversation =
                    self.any("SELECT conversation FROM runs WHERE NOT direct ORDER BY id DESC LIMIT 8");
                self.message(conversation)
            }
            38..44 => self.dice.any(&self.sent).inspect(|_| self.count("repeated messages"))?,
            44..60 => {
                let action = self.dice.one_of(&[ShiftAttention, Interrupt, Abort, Block, Block, Pause, Mute]);
                let target = match self.dice.below(12) {
                    0 => Scope::Home,
                    1..3 => Scope::Agent(self.any("SELECT id FROM agents ORDER BY id")?),
                    3..6 => Scope::Operation(
                        self.any("SELECT id FROM operations WHERE settled IS NULL ORDER BY id")?,
                    ),
                    _ => Scope::Run(self.any("SELECT id FROM runs WHERE phase <> 'ended' ORDER BY id")?),
                };
                Order::Control(target, action)
            }
            60..78 => Order::Lift(self.any("SELECT id FROM controls WHERE in_force ORDER BY id")?),
            78..88 => {
                let decision = self.dice.one_of(&[Decision::AllowOnce, Decision::AllowOnce, Decision::Deny]);
                Order::Decide(self.any("SELECT operation FROM approvals ORDER BY operation")?, decision)
            }
            88..89 => Order::Revoke(
                self.any("SELECT id FROM grants WHERE \"right\" IN ('write', 'model') ORDER BY id")?,
            ),
            89..93 => Order::Grant(self.dice.one_of(&rights), Mode::Allow),
            93..94 => Order::Grant(Right::Write, Mode::Deny),
            94..95 => Order::Revoke(
                self.any("SELECT id FROM grants WHERE mode = 'deny' OR parent IS NOT NULL ORDER BY id")?,
            ),
            _ => {
                let part = self.dice.below(self.parts.len());
                Order::Own(self.parts[part].order(self.store.db(), &mut self.dice)?)
            }
        })
    }

    fn any<T: store::sql::Column + Clone>(&mut self, sql: &str) -> Option<T> {
        let all = self.db().column(sql, ()).unwrap();
        self.dice.any(&all)
    }
}
