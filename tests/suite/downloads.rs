//! Inputs that a config names by their address, from a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use crate::results::SMALL;
use crate::support::{Folder, summary_of};

/// Gives the replies in turn, then closes. Returns its address, and the requests so far.
fn serve(replies: Vec<String>) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, requests) = (listener.local_addr().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let heard = requests.clone();
    std::thread::spawn(move || {
        for (reply, stream) in replies.iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            heard.lock().unwrap().push(lines.take_while(|line| !line.is_empty()).collect());
            // Long enough for other processes to arrive.
            std::thread::sleep(std::time::Duration::from_millis(200));
            stream.write_all(reply.as_bytes()).unwrap();
        }
    });
    (address.to_string(), requests)
}

fn reply(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn job(url: &str) -> Folder {
    Folder::with("job.toml", format!("[input]\nurl = '{url}'\n[mst]\n[devices]\ncpu = true\n"))
}

#[test]
fn one_process_fetches_while_the_others_wait() {
    let (address, requests) = serve(vec![reply("200 OK", SMALL); 4]);
    let folder = job(&format!("http://{address}/roads.gr"));
    let start = |_| folder.command("run job.toml --json").stdout(Stdio::piped()).spawn().unwrap();
    for process in [(); 4].map(start) {
        assert_eq!(summary_of(&process.wait_with_output().unwrap())["total_weight"], 5);
    }
    assert_eq!(requests.lock().unwrap().len(), 1);
}

#[test]
fn a_busy_server_and_a_cut_off_reply_are_tried_again() {
    let whole = reply("200 OK", SMALL);
    let (address, _) = serve(vec![reply("503 Busy", ""), whole[..whole.len() - 9].into(), whole]);
    assert_eq!(
        job(&format!("http://{address}/roads.gr")).summary("run job.toml")["total_weight"],
        5
    );
}

#[test]
fn an_error_page_is_not_kept() {
    let page = "<!DOCTYPE html><html>Please sign in</html>";
    let (address, _) =
        serve(vec![reply("404 Not Found", SMALL), reply("200 OK", page), reply("200 OK", SMALL)]);
    let folder = job(&format!("http://{address}/roads.gr"));
    folder.assert_fails("run job.toml", 1, &["404"]);
    folder.assert_fails("run job.toml", 1, &["web page"]);
    assert_eq!(folder.summary("run job.toml")["total_weight"], 5);
}

#[test]
fn a_download_can_be_placed_by_hand() {
    let folder = job(&format!("http://{}/roads.gr", serve(vec![reply("403 Forbidden", "")]).0));
    let message = String::from_utf8(folder.run("run job.toml").stderr).unwrap();
    let cached = message.trim_end().rsplit_once("save it as ").unwrap().1;
    std::fs::write(cached, SMALL).unwrap();
    assert_eq!(folder.summary("run job.toml")["total_weight"], 5);
    std::fs::write(cached, "p sp").unwrap();
    folder.assert_fails("run job.toml", 1, &[cached, "delete this file"]);
}

#[test]
fn secrets_reach_the_server_and_nothing_else() {
    let (address, requests) = serve(vec![reply("403 Forbidden", ""), reply("200 OK", SMALL)]);
    let folder = job(&format!("http://me:HIDDEN@{address}/g.gr?token=HIDDEN#HIDDEN"));
    let outputs =
        ["run job.toml", "run job.toml -o out.h5", "show out.h5"].map(|it| folder.run(it));
    assert_eq!(outputs.each_ref().map(|output| output.status.success()), [false, true, true]);
    let request = requests.lock().unwrap()[1].to_lowercase();
    assert!(request.contains("token=hidden") && request.contains("authorization: basic"));

    let listing = std::process::Command::new("find").arg(folder.path("cache")).output().unwrap();
    let mut written = std::fs::read(folder.path("out.h5")).unwrap();
    outputs
        .into_iter()
        .chain([listing])
        .for_each(|it| written.extend([it.stdout, it.stderr].concat()));
    assert!(!String::from_utf8_lossy(&written).contains("HIDDEN"));

    let broken =
        Folder::with("job.toml", "[input]\nurl = 'ftp://me:HIDDEN@127.0.0.1:1 /?HIDDEN'\n[mst]\n");
    let output = broken.run("run job.toml --cpu");
    assert!(
        !output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("HIDDEN")
    );
}
