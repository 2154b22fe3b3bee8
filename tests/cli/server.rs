//! A scripted chat server on loopback.

use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Response};

/// What the server was sent.
#[derive(Clone)]
pub struct Request {
    pub body: Value,
    pub authorization: Option<String>,
    /// How many requests came before it.
    pub number: usize,
}

impl Request {
    pub fn prompt(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    /// The functions that its prompt shows.
    pub fn code(&self) -> Vec<&str> {
        self.prompt()
            .split("```")
            .skip(1)
            .step_by(2)
            .map(|block| block.trim_start_matches('c').trim())
            .collect()
    }
}

pub struct Answer {
    pub status: u16,
    pub header: Option<String>,
    pub body: String,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, header: None, body: body.to_string() }
    }

    /// A completion of 100 tokens, after a prompt of 200.
    pub fn saying(content: impl Into<Value>) -> Self {
        let choice = json!({ "message": { "content": content.into() }, "finish_reason": "stop" });
        Self::new(
            200,
            json!({ "choices": [choice], "usage": { "prompt_tokens": 200, "completion_tokens": 100 } }),
        )
    }

    pub fn code(function: &str) -> Self {
        Self::saying(format!("Here it is:\n\n```c\n{function}\n```\nI kept the marked lines."))
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::new(status, json!({ "error": { "code": code, "message": message } }))
    }

    pub fn with_header(self, header: &str) -> Self {
        Self { header: Some(header.to_owned()), ..self }
    }
}

pub struct Server {
    http: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let server = Self { http: http.clone(), requests: Arc::default() };
        let (requests, script) = (server.requests.clone(), Arc::new(script));
        thread::spawn(move || {
            for mut incoming in http.incoming_requests() {
                assert_eq!(incoming.url(), "/v1/chat/completions");
                let Ok(body) = serde_json::from_reader::<_, Value>(incoming.as_reader()) else {
                    continue;
                };
                let authorization =
                    incoming.headers().iter().find(|header| header.field.equiv("authorization"));
                let authorization = authorization.map(|header| header.value.to_string());
                let mut requests = requests.lock().unwrap();
                let (request, script) =
                    (Request { body, authorization, number: requests.len() }, script.clone());
                requests.push(request.clone());
                thread::spawn(move || {
                    let Answer { status, header, body } = script(&request);
                    let mut response = Response::from_string(body).with_status_code(status);
                    // The library serves each open connection from a small pool of threads.
                    let headers = header.into_iter().chain(["Connection: close".into()]);
                    headers
                        .for_each(|header| response.add_header(header.parse::<Header>().unwrap()));
                    _ = incoming.respond(response);
                });
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.http.server_addr())
    }

    /// The options that lead to it.
    pub fn options(&self) -> String {
        format!("--llm tiny --base-url {} --cache cache", self.url())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}
