//! A real Gitea on loopback. `.ci/forge` installs it.

use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use super::{Ran, Repo, wait_until};

pub const OWNER: &str = "owner";
const NOBODY: u32 = 65_534;

pub struct Gitea {
    home: Repo,
    address: String,
    token: String,
    server: Child,
}

/// What the API answered. An empty body is null.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: Value,
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{self:?}");
        self.body
    }
}

impl Gitea {
    pub fn start() -> Self {
        let home = Repo::plain().folder("gitea");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        // The server's user may not be able to reach the place where the program is installed.
        let program = env::var("DOCKET_TEST_GITEA").expect("run these tests with .ci/forge");
        Ran::of(home.command("cp").args([&program, "gitea"])).ok();
        let settings = home.write("app.ini", settings(address.port()));
        if rustix::process::geteuid().is_root() {
            fs::set_permissions(home.root(), fs::Permissions::from_mode(0o755)).unwrap();
            for path in [&home.dir, &home.dir.join("gitea"), &settings] {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        Ran::of(&mut gitea(&home, "migrate")).ok();
        let token = create_user(&home, OWNER, " --admin");
        drop(listener);
        let mut web = gitea(&home, "web");
        web.stdout(Stdio::null()).stderr(Stdio::inherit());
        let gitea = Self {
            server: web.spawn().unwrap(),
            address: address.to_string(),
            home,
            token,
        };
        wait_until("Gitea answers", || {
            gitea.api("GET", "user", Value::Null).status == 200
        });
        gitea
    }

    /// Calls `/api/v1/{path}` as the owner. The status is 0 if nothing answers.
    pub fn api(&self, method: &str, path: &str, body: Value) -> Reply {
        self.api_as(&self.token, method, path, body)
    }

    pub fn api_as(&self, token: &str, method: &str, path: &str, body: Value) -> Reply {
        let mut curl = self.home.command("curl");
        curl.args(["-s", "-m", "120", "-w", "\n%{http_code}", "-X", method])
            .args(["-H", &format!("Authorization: token {token}")])
            .args(["-H", "Content-Type: application/json"])
            .arg(format!("http://{}/api/v1/{path}", self.address));
        if !body.is_null() {
            curl.args(["-d", &body.to_string()]);
        }
        let printed = Ran::of(&mut curl).stdout;
        let (body, status) = printed.rsplit_once('\n').unwrap();
        Reply {
            status: status.parse().unwrap(),
            body: serde_json::from_str(body).unwrap_or_default(),
        }
    }

    /// Adds a user whose address is `{name}@example.com`, and returns their token.
    pub fn add_user(&self, name: &str) -> String {
        create_user(&self.home, name, "")
    }

    /// Makes an empty repository, and returns a URL that can push to it.
    pub fn create_repository(&self, name: &str) -> String {
        self.api("POST", "user/repos", json!({ "name": name })).ok();
        // This hook only guards `refs/pull`, and starts the whole program for each ref of a push.
        let hook = format!("data/gitea-repositories/{OWNER}/{name}.git/hooks/update");
        fs::remove_file(self.home.dir.join(hook)).unwrap();
        let Self { token, address, .. } = self;
        format!("http://{OWNER}:{token}@{address}/{OWNER}/{name}.git")
    }

    /// Merges the pull request at the API's path `pull`, and deletes its branch.
    pub fn merge(&self, pull: &str, style: &str) {
        wait_until("Gitea has checked that it can merge", || {
            let how = json!({ "Do": style, "delete_branch_after_merge": true });
            let reply = self.api("POST", &format!("{pull}/merge"), how);
            let is_checking = reply.body["message"] == "Please try again later";
            assert!(is_checking || reply.status == 200, "{pull}: {reply:?}");
            !is_checking
        });
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn create_user(home: &Repo, name: &str, flags: &str) -> String {
    let user = format!(
        "admin user create --username {name} --email {name}@example.com{flags} \
         --random-password --must-change-password=false --access-token"
    );
    let created = Ran::of(&mut gitea(home, &user)).ok().stdout;
    let token = created.lines().find(|line| line.contains("Access token"));
    token.unwrap().rsplit(' ').next().unwrap().to_owned()
}

/// Gitea refuses to run as root.
fn gitea(home: &Repo, words: &str) -> Command {
    let mut command = home.command(home.dir.join("gitea"));
    command.arg("--config").arg(home.dir.join("app.ini"));
    command.args(words.split(' '));
    command.env("HOME", &home.dir).env("USER", "gitea");
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn settings(port: u16) -> String {
    format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
         LOCAL_ROOT_URL = http://127.0.0.1:{port}/\nOFFLINE_MODE = true\nDISABLE_SSH = true\n\
         [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 60000\n\
         [security]\nINSTALL_LOCK = true\n\
         [cron.update_checker]\nENABLED = false\n\
         [actions]\nENABLED = false\n\
         [indexer]\nISSUE_INDEXER_TYPE = db\n\
         [log]\nLEVEL = Error\n"
    )
}
