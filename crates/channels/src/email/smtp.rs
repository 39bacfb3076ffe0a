//! One mail on one connection. A server takes a mail only with the dot that ends it, so until then nothing is done.

use std::iter;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kernel::{Code, Failure};
use lettre::Address;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, MailParameter};
use tokio::time::timeout;

use super::Email;
use super::server::Security;
use crate::http::CALL_TIMEOUT;

/// A server may scan a mail before it answers, and giving up early leaves the outcome unknown.
const DATA_TIMEOUT: Duration = Duration::from_secs(300);
const QUIT_TIMEOUT: Duration = Duration::from_secs(1);

impl Email {
    pub(super) async fn submit(&self, to: &Address, mail: &[u8]) -> Result<(), Failure> {
        let mut connection = self.outcome(timeout(CALL_TIMEOUT, self.begin_mail(to)).await.ok(), false)?;
        // The library writes the dot once it has asked for more and got nothing.
        let has_ended = AtomicBool::new(false);
        let end = iter::from_fn(|| {
            has_ended.store(true, Ordering::Relaxed);
            None
        });
        let answer = timeout(DATA_TIMEOUT, connection.message_iter(iter::once(mail).chain(end))).await;
        self.outcome(answer.ok(), has_ended.into_inner())?;
        let _ = timeout(QUIT_TIMEOUT, connection.quit()).await;
        Ok(())
    }

    async fn begin_mail(&self, to: &Address) -> Result<AsyncSmtpConnection, Error> {
        let (server, hello) = (&self.smtp, ClientId::Domain(self.address.domain().into()));
        let tls = || TlsParameters::new(server.host.clone());
        let at_once = (server.security == Security::Tls).then(tls).transpose()?;
        let place = (server.host.as_str(), server.port);
        let mut connection = AsyncSmtpConnection::connect_tokio1(place, None, &hello, at_once, None).await?;
        if server.security == Security::StartTls {
            connection.starttls(tls()?, &hello).await?;
        }
        let ((user, password), ways) = (self.login(), [Mechanism::Plain, Mechanism::Login]);
        // A relay on this machine may ask for no login.
        if server.security != Security::Plain || connection.server_info().get_auth_mechanism(&ways).is_some()
        {
            connection.auth(&ways, &Credentials::new(user.into(), password.into())).await?;
        }
        let is_ascii = [&self.address, to].iter().all(|address| address.to_string().is_ascii());
        let options = if is_ascii { Vec::new() } else { vec![MailParameter::SmtpUtfEight] };
        connection.command(Mail::new(Some(self.address.clone()), options)).await?;
        connection.command(Rcpt::new(to.clone(), Vec::new())).await?;
        connection.command(Data).await?;
        Ok(connection)
    }

    /// There is no `answer` after a timeout.
    fn outcome<T>(&self, answer: Option<Result<T, Error>>, has_ended: bool) -> Result<T, Failure> {
        let error = match answer {
            Some(Ok(value)) => return Ok(value),
            Some(Err(error)) => Some(error),
            None => None,
        };
        let (server, said) = (&self.smtp, error.as_ref().map_or("no answer came".into(), |it| self.cite(it)));
        Err(match error {
            Some(error) if error.is_transient() => {
                Failure::new(Code::Limit, format!("{server} takes no mail just now: {said}.")).retryable()
            }
            Some(error) if error.is_permanent() || error.is_client() && !has_ended => {
                let advice = "Check `smtp`, the address and the password.";
                Failure::new(Code::Failed, format!("{server} did not take the mail: {said}. {advice}"))
            }
            _ if has_ended => Failure::new(
                Code::OutcomeUnknown,
                format!("{server} did not say whether it took the mail: {said}."),
            ),
            _ => Failure::new(Code::NotFetched, format!("{server} cannot be reached: {said}.")).retryable(),
        })
    }
}
