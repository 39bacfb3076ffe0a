//! Signing in at an MCP server, which says who its issuer is.

use kernel::{Code, Failure, fail};
use rmcp::transport::auth::{AuthError, AuthorizationManager, OAuthClientConfig};
use serde_json::json;

use super::issuer::{self, Client, Renewal, Tokens};
use super::{Attempt, Callback, parameter, redirect};

pub struct Flow {
    manager: AuthorizationManager,
    renewal: Renewal,
}

fn failed(error: AuthError) -> Failure {
    Failure::new(Code::Failed, format!("The sign-in failed: {}.", issuer::quote(&error.to_string())))
}

impl Attempt {
    /// `challenge` is the server's last `WWW-Authenticate`. A sign-in asks for all that the one `before` it had.
    pub async fn at_server(
        (url, challenge): (&str, Option<&str>),
        port: u16,
        own: Option<Client>,
        before: Option<&Renewal>,
    ) -> Result<Self, Failure> {
        crate::http::install_tls();
        let mut manager = AuthorizationManager::new(issuer::checked(url)?).await.map_err(failed)?;
        let metadata = manager.resolve_metadata_from_challenge(challenge).await.map_err(failed)?.metadata;
        issuer::checked(&metadata.authorization_endpoint)?;
        issuer::checked(&metadata.token_endpoint)?;
        manager.set_metadata(metadata.clone());

        // A client and its secret belong to one issuer.
        let before = before.filter(|before| before.token_url == metadata.token_endpoint);
        let mut scopes = before.map(|before| before.scopes.clone()).unwrap_or_default();
        let more = manager.select_initial_scopes(&[]).await;
        scopes.extend(Vec::from_iter(more.into_iter().filter(|scope| !scopes.contains(scope))));
        let asked: Vec<&str> = scopes.iter().map(String::as_str).collect();

        let own = own.or(before.filter(|before| before.is_owners).map(|before| before.client.clone()));
        let client = match own.clone() {
            Some(client) => {
                let mut config = OAuthClientConfig::new(&client.id, redirect(port));
                config.client_secret.clone_from(&client.secret);
                manager.configure_client(config).map_err(failed)?;
                client
            }
            None => match manager.register_client("Abide", &redirect(port), &asked).await {
                Ok(config) => Client { id: config.client_id, secret: config.client_secret },
                Err(error @ AuthError::RegistrationFailed(_)) => fail!(
                    Failed,
                    "{} Register an app with that service, with the redirect address {}, and give its client id. Or give the server a key in a header.",
                    failed(error).message,
                    redirect(port)
                ),
                Err(error) => return Err(failed(error)),
            },
        };
        let link = issuer::checked(&manager.get_authorization_url(&asked).await.map_err(failed)?)?;
        let methods = metadata.additional_fields.get("token_endpoint_auth_methods_supported");
        let takes =
            |method: &str| methods.and_then(|it| it.as_array()).is_some_and(|it| it.contains(&method.into()));
        let renewal = Renewal {
            token_url: metadata.token_endpoint.clone(),
            client,
            secret_in_form: takes("client_secret_post") && !takes("client_secret_basic"),
            is_owners: own.is_some(),
            resource: parameter(&link, "resource").unwrap_or_else(|| url.into()),
            scopes,
            subject: None,
            refresh: None,
        };
        let state = parameter(&link, "state").unwrap_or_else(super::random);
        Ok(Self { link, state, flow: super::Flow::Server(Box::new(Flow { manager, renewal })) })
    }
}

impl Flow {
    pub async fn finish(self, code: &str, state: &str, callback: &Callback) -> Result<Tokens, Failure> {
        let issuer = callback.get("iss");
        let answer = self.manager.exchange_code_for_token_with_issuer(code, state, issuer.as_deref()).await;
        self.renewal.tokens(&json!(answer.map_err(failed)?))
    }
}
