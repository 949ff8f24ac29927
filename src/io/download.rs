//! A cache of downloaded inputs, which holds only whole files.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use twox_hash::XxHash3_64;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::output::Destination;
use super::source::Reported;
use super::url;
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

const CACHE_VARIABLE: &str = "MST_CLUSTER_CACHE";

/// The longest wait for a connection, or for the next bytes on it.
const PATIENCE: Duration = Duration::from_secs(30);
/// Before each further attempt.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(3)];

/// The cached copy of `url`, downloaded first if there is none.
pub fn fetch(url: &str, progress: &dyn Progress) -> Result<PathBuf> {
    // The query may choose the file, so it is hashed too. The user and password do not.
    let key = format!("{:016x}", XxHash3_64::oneshot(url::without_login(url).as_bytes()));
    let (cache, shown) = (cache_folder()?, url::without_secrets(url));
    let name = Path::new(&shown).file_name().unwrap_or("download".as_ref());
    let path = cache.join(&key).join(name);
    if path.is_file() {
        return Ok(path);
    }
    fs::create_dir_all(cache.join(&key)).map_err(Error::io("create", &cache))?;
    let _turn = wait_for_turn(&cache.join(key + ".lock"), progress)?;
    let mut pauses = PAUSES.into_iter();
    while !path.is_file() {
        let mut failure = None;
        let written = Destination::check(&path, &[])?.write(progress, |file, _| {
            failure = receive(url, file, progress).err();
            failure.as_ref().map_or(Ok(()), |_| Err(Error::Cancelled))
        });
        progress.check()?;
        let Some(failure) = failure else { return written.map(|()| path) };
        let Some(pause) = pauses.next().filter(|_| may_pass(&failure)) else {
            let cause = match failure {
                // Its own text repeats the address.
                ureq::Error::BadUri(_) | ureq::Error::Protocol(_) => {
                    "the address or the answer is not valid HTTP".into()
                }
                other => other.to_string(),
            };
            return Err(Error::refused(format!(
                "cannot download {shown}: {cause}. Try again, or fetch it another way and save it as {}",
                path.display()
            )));
        };
        thread::sleep(pause);
    }
    Ok(path)
}

fn cache_folder() -> Result<PathBuf> {
    let chosen = env::var_os(CACHE_VARIABLE).filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("mst-cluster"))).ok_or_else(
        || Error::refused(format!("there is no folder for downloads; set {CACHE_VARIABLE}")),
    )
}

/// The lock ends with its holder, however that ends. Without locks, each process fetches a copy.
fn wait_for_turn(path: &Path, progress: &dyn Progress) -> Result<File> {
    let lock = File::create(path).map_err(Error::io("write", path))?;
    progress.begin("Waiting", Amount::Unknown);
    while let Err(TryLockError::WouldBlock) = lock.try_lock() {
        progress.check()?;
        thread::sleep(Duration::from_millis(50));
    }
    Ok(lock)
}

fn may_pass(failure: &ureq::Error) -> bool {
    match failure {
        ureq::Error::StatusCode(status) => matches!(status, 408 | 429 | 500..),
        ureq::Error::Io(error) => error.kind() != io::ErrorKind::InvalidData,
        ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed => true,
        _ => false,
    }
}

fn receive(url: &str, file: &mut File, progress: &dyn Progress) -> Result<(), ureq::Error> {
    #[allow(deprecated, reason = "the other provider takes a minute longer to build")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .accept_encoding("identity")
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .timeout_per_write(Some(PATIENCE));
    let response = Agent::from(config.build()).get(url).call()?;
    if response.status() != ureq::http::StatusCode::OK {
        return Err(ureq::Error::StatusCode(response.status().as_u16()));
    }
    let body = response.into_body();
    progress.begin("Downloading", body.content_length().map_or(Amount::Unknown, Amount::Bytes));
    let (mut body, mut head) = (Reported { reader: body.into_reader(), progress }, Vec::new());
    body.by_ref().take(1024).read_to_end(&mut head)?;
    if is_error_page(&head) {
        let cause = "the server sent a web page or nothing, in place of the file";
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause).into());
    }
    io::copy(&mut head.chain(body), file)?;
    Ok(file.sync_data()?)
}

/// Logins, proxies and storage services answer "200 OK" with HTML, XML or JSON.
fn is_error_page(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head)
        .to_lowercase()
        .replace(['\u{feff}', ' ', '\t', '\r', '\n'], "");
    text.is_empty()
        || text.starts_with("{\"")
        || text.starts_with("<!")
        || text.starts_with('<') && (text.contains("</") || text.contains("<html"))
}
