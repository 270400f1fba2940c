//! The two ports, and what happens to every request: recording, faults and downloads.
//!
//! Downloads redirect to the second port. It is another origin, and refuses a leaked token.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tiny_http::Server;

use super::http::{Reply, Request};
use super::routes;
use super::state::{Fault, State};

pub struct Urls {
    pub server: String,
    pub api: String,
    pub blobs: String,
}

pub struct Service {
    pub urls: Urls,
    prefix: String,
    state: Mutex<State>,
}

#[derive(Clone, Copy, PartialEq)]
enum Port {
    Main,
    Blobs,
}

/// Stops its thread when dropped.
pub struct Listener(Arc<Server>);

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

pub fn start(prefix: &str) -> (Arc<Service>, [Listener; 2]) {
    let bind = || Arc::new(Server::http("127.0.0.1:0").expect("a free loopback port"));
    let (main, blobs) = (bind(), bind());
    let server = format!("http://{}", main.server_addr());
    let urls = Urls {
        api: format!("{server}{prefix}"),
        blobs: format!("http://{}", blobs.server_addr()),
        server,
    };
    let service = Arc::new(Service { urls, prefix: prefix.to_owned(), state: Mutex::default() });
    let listeners = [(main, Port::Main), (blobs, Port::Blobs)].map(|(server, port)| {
        let (service, incoming) = (Arc::clone(&service), Arc::clone(&server));
        thread::spawn(move || {
            for mut raw in incoming.incoming_requests() {
                if let Ok(request) = Request::read(&mut raw) {
                    service.answer(port, request).send(raw);
                }
            }
        });
        Listener(server)
    });
    (service, listeners)
}

impl Service {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, port: Port, mut request: Request) -> Reply {
        // A proxy may pass the whole address on.
        if request.path.starts_with(&self.urls.server) {
            request.path.drain(..self.urls.server.len());
        }
        request.is_api = port == Port::Main && !request.path.contains("/releases/download/");
        let misses_prefix = request.is_api && !request.path.starts_with(&self.prefix);
        if request.is_api && !misses_prefix {
            request.path.drain(..self.prefix.len());
        }

        let mut state = self.state();
        state.requests.push(request.clone());
        if misses_prefix {
            return Reply::not_found();
        }
        state.impatient += usize::from(state.limited_until > Some(SystemTime::now()));
        match take_fault(&mut state, &request) {
            None => self.serve(port, &request, &mut state),
            Some(fault) => {
                if let Fault::After(_) = fault {
                    self.serve(port, &request, &mut state);
                }
                fault_reply(fault, &mut state)
            }
        }
    }

    fn serve(&self, port: Port, request: &Request, state: &mut State) -> Reply {
        match port {
            Port::Blobs => blob(request, state),
            Port::Main if request.is_api => routes::answer(request, state, &self.urls),
            Port::Main if state.release_assets.contains_key(&request.path) => {
                Reply::redirect(&format!("{}{}", self.urls.blobs, request.path))
            }
            Port::Main => Reply::not_found(),
        }
    }
}

fn blob(request: &Request, state: &State) -> Reply {
    if request.headers.contains_key("authorization") {
        return Reply::error(400, "A signed address takes no Authorization header");
    }
    let content = match request.path.strip_prefix("/blobs/") {
        Some(id) => routes::index(id, &state.artifacts).ok().map(|at| &state.artifacts[at].zip),
        None => state.release_assets.get(&request.path),
    };
    content.cloned().map_or_else(Reply::not_found, Reply::bytes)
}

fn take_fault(state: &mut State, request: &Request) -> Option<Fault> {
    let injection = state
        .faults
        .iter_mut()
        .find(|each| each.times > 0 && request.matches(&each.method, &each.path_part))?;
    injection.times -= 1;
    Some(injection.fault)
}

fn fault_reply(fault: Fault, state: &mut State) -> Reply {
    match fault {
        Fault::Before(status) | Fault::After(status) => Reply::error(status, "Server Error"),
        Fault::RetryAfter { status, seconds } => {
            state.limited_until = Some(SystemTime::now() + Duration::from_secs(seconds));
            Reply::error(status, "You have exceeded a secondary rate limit")
                .with("retry-after", seconds)
        }
        Fault::Exhausted { seconds } => {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).expect("a clock after 1970");
            state.limited_until = Some(UNIX_EPOCH + Duration::from_secs(now.as_secs() + seconds));
            Reply::error(403, "API rate limit exceeded")
                .with("x-ratelimit-remaining", 0)
                .with("x-ratelimit-reset", now.as_secs() + seconds)
        }
    }
}
