//! The browsers that get notifications by Web Push.

use kernel::Millis;

use crate::values;

values! {
    /// A browser's push subscription, which was made with the key that the command `push_key` gives.
    #[serde(deny_unknown_fields)]
    pub struct NewDevice {
        pub name: String,
        pub endpoint: String,
        /// The subscription's `p256dh`, in base64url.
        pub key: String,
        pub auth: String,
    }

    pub struct Device {
        /// Its subscription's public key.
        pub key: String,
        pub name: String,
        pub added: Millis,
        /// Why the latest notification did not reach its push service.
        pub failure: Option<String>,
    }
}
