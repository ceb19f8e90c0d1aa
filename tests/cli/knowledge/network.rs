//! Certificates and proxies, with real TLS on loopback.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::model_server::{Reply, choose, read_request, write_reply};
use crate::support::sandbox::{Finish, Output, Sandbox, assert_has};

const MAKE_CERTIFICATES: &str = "mkdir roots
    new='-newkey rsa:2048 -nodes'
    openssl req -x509 $new -subj /CN=Root -keyout root.key -out roots/root.pem
    openssl req $new -subj /CN=Server -keyout server.key -out server.csr
    echo subjectAltName=IP:127.0.0.1 > names
    openssl x509 -req -sha256 -in server.csr -extfile names -out server.pem \
        -CA roots/root.pem -CAkey root.key -set_serial 1";

fn listen(serve: impl Fn(TcpStream) + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            serve(stream.unwrap());
        }
    });
    address
}

fn answer(mut stream: impl Read + Write, text: &str) {
    if read_request(&mut stream).is_some() {
        write_reply(&mut stream, &Reply::text(text));
    }
}

fn trial(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Output {
    let mut command = sandbox.command(&["learn", "test"]);
    command.envs(variables.iter().copied()).finish()
}

#[test]
fn a_root_that_the_user_names_is_trusted_and_no_other() {
    let sandbox = Sandbox::new();
    sandbox.script(MAKE_CERTIFICATES);
    let certificate = CertificateDer::from_pem_file(sandbox.path("server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(sandbox.path("server.key")).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(vec![certificate], key).unwrap());
    let address = listen(move |stream| {
        let connection = ServerConnection::new(Arc::clone(&config)).unwrap();
        answer(StreamOwned::new(connection, stream), "Secure");
    });
    choose(&sandbox, "openai-compatible", &format!("https://{address}"));

    trial(&sandbox, &[]).exits(1, "SSL_CERT_FILE");
    trial(&sandbox, &[("SSL_CERT_FILE", "absent.pem")]).exits(1, "absent.pem");
    trial(&sandbox, &[("SSL_CERT_FILE", "roots/root.pem")]).exits(0, "Secure");
    trial(&sandbox, &[("SSL_CERT_DIR", "roots")]).exits(0, "Secure");
}

/// It answers in the server's place, as does [`socks_proxy`].
fn http_proxy(mut stream: TcpStream) {
    let request = read_request(&mut stream).unwrap();
    assert_has(&request, "model.test");
    if request.starts_with("CONNECT") {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        answer(stream, "Tunnelled");
    } else {
        write_reply(&mut stream, &Reply::text("Tunnelled"));
    }
}

fn socks_proxy(mut stream: TcpStream) {
    let mut greeting = [0; 2];
    stream.read_exact(&mut greeting).unwrap();
    stream.read_exact(&mut vec![0; greeting[1].into()]).unwrap();
    stream.write_all(&[5, 0]).unwrap();
    // The request has five bytes, the host's name, and two for the port.
    stream
        .read_exact(&mut [0; 5 + "model.test".len() + 2])
        .unwrap();
    stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    answer(stream, "Socks");
}

#[test]
fn the_proxy_is_the_one_for_the_url_s_scheme() {
    let sandbox = Sandbox::new();
    choose(&sandbox, "openai-compatible", "http://model.test");
    let http = format!("http://{}", listen(http_proxy));
    let socks = format!("socks5h://{}", listen(socks_proxy));

    trial(&sandbox, &[("HTTP_PROXY", &http), ("ALL_PROXY", &socks)]).exits(0, "Tunnelled");
    trial(&sandbox, &[("HTTPS_PROXY", &http), ("all_proxy", &socks)]).exits(0, "Socks");
    trial(&sandbox, &[("http_proxy", "not a URL")]).exits(1, "http_proxy is not");
}
