//! A cache of downloaded inputs, which holds only whole files.

use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use twox_hash::XxHash3_64;
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;

use super::output::Destination;
use super::source::Reported;
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

const CACHE_VARIABLE: &str = "MST_CLUSTER_CACHE";

/// The longest wait for a connection, or for the next bytes on it.
const PATIENCE: Duration = Duration::from_secs(30);

/// The cached copy of `url`, downloaded first if there is none.
pub fn fetch(url: &str, progress: &dyn Progress) -> Result<PathBuf> {
    fetch_into(&cache_folder()?, &client(PATIENCE).build().into(), url, progress)
}

fn cache_folder() -> Result<PathBuf> {
    let chosen = env::var_os(CACHE_VARIABLE).filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("mst-cluster"))).ok_or_else(
        || Error::Refused(format!("there is no folder for downloads; set {CACHE_VARIABLE}")),
    )
}

fn client(patience: Duration) -> ConfigBuilder<AgentScope> {
    Agent::config_builder()
        .accept_encoding("identity")
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience))
        .timeout_per_read(Some(patience))
        .timeout_per_write(Some(patience))
}

fn fetch_into(cache: &Path, agent: &Agent, url: &str, progress: &dyn Progress) -> Result<PathBuf> {
    let folder = cache.join(format!("{:016x}", XxHash3_64::oneshot(url.as_bytes())));
    let path = folder.join(file_name(url));
    if path.is_file() {
        return Ok(path);
    }
    fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    // A file without a name vanishes with the process, however that ends.
    let mut body = tempfile::tempfile_in(&folder).map_err(Error::io("write", &path))?;
    receive(agent, url, &mut body, progress).map_err(|cause| {
        Error::Refused(format!(
            "cannot download {url}: {cause}. Try again, or fetch it another way and save it as {}",
            path.display()
        ))
    })?;
    Destination::check(&path, &[])?.write(|file, _| {
        body.rewind()
            .and_then(|()| io::copy(&mut body, file))
            .and_then(|_| file.sync_data())
            .map_err(Error::io("write", &path))
    })?;
    Ok(path)
}

fn receive(
    agent: &Agent,
    url: &str,
    file: &mut fs::File,
    progress: &dyn Progress,
) -> Result<(), ureq::Error> {
    let response = agent.get(url).call()?;
    if response.status() != ureq::http::StatusCode::OK {
        return Err(ureq::Error::StatusCode(response.status().as_u16()));
    }
    let body = response.into_body();
    progress.begin("Downloading", body.content_length().map_or(Amount::Unknown, Amount::Bytes));
    io::copy(&mut Reported { reader: body.into_reader(), progress }, file)?;
    Ok(())
}

/// The URL's own file name, since its extension tells the format.
fn file_name(url: &str) -> &str {
    let address = url.split(['?', '#']).next().unwrap_or(url);
    Path::new(address).file_name().and_then(|name| name.to_str()).unwrap_or("download")
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::net::TcpListener;
    use std::thread;

    use super::*;
    use crate::progress::Silent;

    const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwhole";
    const SHORT: &str = "HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nshort";

    /// Answers one request on loopback, then hangs up or, if it `stalls`, lets the client do so.
    fn serve_once(response: &'static str, stalls: bool) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/roads/ny.gr?version=1", listener.local_addr().unwrap());
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            stream.write_all(response.as_bytes()).unwrap();
            if stalls {
                stream.read_to_end(&mut Vec::new()).ok();
            }
        });
        url
    }

    fn fetch(cache: &Path, url: &str, patience: Duration) -> Result<PathBuf> {
        fetch_into(cache, &client(patience).proxy(None).build().into(), url, &Silent)
    }

    fn files_in(cache: &Path) -> usize {
        let folders = fs::read_dir(cache).unwrap();
        folders.map(|folder| fs::read_dir(folder.unwrap().path()).unwrap().count()).sum()
    }

    #[test]
    fn each_url_is_fetched_once_into_its_own_file() {
        let cache = tempfile::tempdir().unwrap();
        let urls = [serve_once(WHOLE, false), serve_once(WHOLE, false) + "0"];
        let fetch_both = || urls.each_ref().map(|url| fetch(cache.path(), url, PATIENCE).unwrap());
        let paths = fetch_both();
        assert!(paths[0] != paths[1] && paths[0].ends_with("ny.gr"));
        assert_eq!(fs::read(&paths[0]).unwrap(), b"whole");
        assert_eq!(fetch_both(), paths);
        assert_eq!(files_in(cache.path()), 2);
    }

    #[test]
    fn a_failure_keeps_nothing_and_says_where_the_file_goes() {
        let missing = "HTTP/1.1 404 Not Found\r\nContent-Length: 2\r\n\r\nno";
        let part = "HTTP/1.1 206 Partial Content\r\nContent-Length: 2\r\n\r\nwh";
        let hang_ups = [SHORT, missing, part, ""].map(|response| (response, false));
        for (response, stalls) in hang_ups.into_iter().chain([(SHORT, true), ("", true)]) {
            let cache = tempfile::tempdir().unwrap();
            let url = serve_once(response, stalls);
            let patience = Duration::from_millis(200);
            let error = fetch(cache.path(), &url, patience).unwrap_err().to_string();
            assert_eq!(files_in(cache.path()), 0);

            let (_, by_hand) = error.split_once("save it as ").unwrap();
            fs::write(by_hand, "whole").unwrap();
            assert_eq!(fetch(cache.path(), &url, patience).unwrap(), Path::new(by_hand));
        }
    }
}
