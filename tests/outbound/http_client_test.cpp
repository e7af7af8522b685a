#include "outbound/http_client.h"

#include <array>
#include <csignal>
#include <cstdlib>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <zlib.h>

#include "base/error.h"
#include "base/scope_exit.h"
#include "net/sync.h"
#include "outbound/loopback_server.h"

// Every URL here names a server that the test has started.
namespace lockstep::outbound {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// False once the client has gone.
bool read_more(int connection, std::string& text) {
  std::array<char, 4096> buffer{};
  const ssize_t count = read(connection, buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

bool is_whole(const std::string& request) {
  const std::size_t head = request.find("\r\n\r\n");
  if (head == std::string::npos) return false;
  const std::size_t length = request.find("Content-Length: ");
  return length > head || request.size() >= head + 4 + std::stoul(request.substr(length + 16));
}

std::string reply(std::string_view body, std::string_view headers = "", int status = 200) {
  return fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers, body);
}

std::string deflated_reply(const std::string& body) {
  uLongf size = compressBound(body.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return reply(packed.substr(0, size), "Content-Encoding: deflate\r\n");
}

// Answers by the path. Any that it does not know gets the request back as the body.
std::string reply_to(const std::string& request) {
  const std::size_t start = request.find(' ') + 1;
  const std::string path = request.substr(start, request.find_first_of(" ?", start) - start);
  if (path == "/missing") return reply("gone", "Content-Type: text/plain\r\n", 404);
  if (path == "/moved") return reply("", "Location: /missing\r\n", 302);
  if (path == "/full") return reply(std::string(kMostAnswerBytes, 'x'));
  if (path == "/large") return reply(std::string(kMostAnswerBytes + 1, 'x'));
  if (path == "/packed") return deflated_reply("unpacked");
  if (path == "/packed-large") return deflated_reply(std::string(kMostAnswerBytes + 1, 'x'));
  if (path == "/headers") return reply("", fmt::format("A: {0}\r\nB: {0}\r\n", std::string(40'000, 'x')));
  if (path == "/cut") return reply("whole").substr(0, reply("whole").size() - 1);
  if (path == "/hang") return "";
  return reply(request);
}

void serve_http(int connection) {
  std::string request;
  while (!is_whole(request)) {
    if (!read_more(connection, request)) return;
  }
  const std::string bytes = reply_to(request);
  send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  while (bytes.empty() && read_more(connection, request)) {
  }
}

// Shakes hands with a certificate that is in date and signed by itself.
void serve_self_signed(int connection) {
  EVP_PKEY* key = EVP_EC_gen("P-256");
  X509* certificate = X509_new();
  X509_NAME* name = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("127.0.0.1"), -1, -1, 0);
  X509_set_issuer_name(certificate, name);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_set_pubkey(certificate, key);
  X509_sign(certificate, key, EVP_sha256());

  SSL_CTX* context = SSL_CTX_new(TLS_server_method());
  SSL_CTX_use_certificate(context, certificate);
  SSL_CTX_use_PrivateKey(context, key);
  SSL* session = SSL_new(context);
  SSL_set_fd(session, connection);
  SSL_accept(session);
  SSL_free(session);
  SSL_CTX_free(context);
  X509_free(certificate);
  EVP_PKEY_free(key);
}

// The status and the body, or the failure. Call it on a fiber.
std::string result_of(HttpClient& client, const HttpCall& call) {
  try {
    const HttpAnswer answer = client.send(call);
    return fmt::format("{} {}", answer.status, answer.body);
  } catch (const CallFailed& failure) {
    return failure.what();
  } catch (const Unavailable&) {
    return "unavailable";
  }
}

struct CallCase {
  HttpCall call;
  testing::Matcher<std::string> expected;
};

class OutsideCalls : public testing::Test {
 protected:
  void expect(HttpClient& sender, const std::vector<CallCase>& cases) {
    loop.run([&] {
      for (const CallCase& each : cases) {
        EXPECT_THAT(result_of(sender, each.call), each.expected) << each.call.method << ' ' << each.call.url;
      }
    });
  }

  LoopbackServer server{serve_http};
  HttpClient client{{.allowed = {http::Network::parse("127.0.0.1").value()}}};
  net::Loop loop;
};

TEST_F(OutsideCalls, SendsWhatItIsGiven) {
  const std::string url = server.url();
  expect(client,
         {
             {{"GET", server.url("/a b/é?c=d é&e=%20#f")},
              StartsWith("200 GET /a%20b/%C3%A9?c=d%20%C3%A9&e=%20 HTTP/1.1\r\n")},
             {{"post", url, {}, "a\0b"s},
              AllOf(StartsWith("200 POST "), EndsWith("\r\n\r\na\0b"s), Not(HasSubstr("Content-Type")))},
             {{"PUT", url}, AllOf(StartsWith("200 PUT "), HasSubstr("Content-Length: 0\r\n"))},
             {{"DELETE", url}, AllOf(StartsWith("200 DELETE "), Not(HasSubstr("Content-Length")))},
             {{"HEAD", url}, "200 "},
             {{"PATCH", url, {{"content-type", "a/b"}, {"X-Empty", ""}}, "{}"},
              HasSubstr("\r\ncontent-type: a/b\r\nX-Empty:\r\n")},
             {{"GET", url, {{"User-Agent", "mine"}}}, AllOf(HasSubstr("User-Agent: mine"), Not(HasSubstr("Lockstep")))},
             {{"GET", server.url("/", "http://a:b@127.0.0.1")}, HasSubstr("Authorization: Basic YTpi\r\n")},
             {{"GET", server.url("/", "HTTP://localhost")}, StartsWith("200 GET ")},
         });
}

TEST_F(OutsideCalls, GivesAnyWholeAnswerWithinItsLimits) {
  const auto get = [&](std::string_view path) { return HttpCall{.url = server.url(path)}; };
  expect(client, {
                     {get("/missing"), "404 gone"},
                     {get("/moved"), "302 "},
                     {get("/packed"), "200 unpacked"},
                     {get("/full"), testing::SizeIs(4 + kMostAnswerBytes)},
                     {get("/large"), "The call to 127.0.0.1 got a reply of more than 1 MiB."},
                     {get("/packed-large"), "The call to 127.0.0.1 got a reply of more than 1 MiB."},
                     {get("/headers"), "The call to 127.0.0.1 got a reply with more than 64 KiB of headers."},
                     {get("/cut"), StartsWith("The call to 127.0.0.1 failed: ")},
                     {{.url = server.url("/hang?secret", "http://me:secret@127.0.0.1"), .timeout = 50ms},
                      "The call to 127.0.0.1 timed out after 50 ms."},
                 });
  loop.run([&] { EXPECT_EQ(client.send(get("/missing")).content_type, "text/plain"); });
}

TEST_F(OutsideCalls, RefusesAMalformedCallBeforeItConnects) {
  const std::string url = server.url();
  expect(client, {
                     {{"GET / HTTP/1.1\r\nA:", url}, StartsWith("The method must be")},
                     {{"CONNECT", url}, StartsWith("The method must be")},
                     {{"", url}, StartsWith("The method must be")},
                     {{"HEAD", url, {}, "a"}, "A HEAD request cannot have a body."},
                     {{"GET", url, {{"A", "b\r\nC: d"}}}, StartsWith("The header 'A' has a line break")},
                     {{"GET", url, {{"A", "b\0c"s}}}, StartsWith("The header 'A' has a line break")},
                     {{"GET", url, {{"A: b", "c"}}}, StartsWith("A header's name")},
                     {{"GET", url, {{"", "c"}}}, StartsWith("A header's name")},
                     {{"POST", url, {{"Content-Length", "0"}}, "a"}, "The header 'Content-Length' cannot be set."},
                     {{"GET", url, {{"HOST", "a"}}}, "The header 'HOST' cannot be set."},
                     {{"GET", url + "\r\nA: b"}, StartsWith("The URL has a line break")},
                     {{"GET", server.url("/", "ftp://127.0.0.1")}, StartsWith("The URL is not")},
                     {{"GET", server.url("/", "127.0.0.1")}, StartsWith("The URL is not")},
                     {{"GET", ""}, StartsWith("The URL is not")},
                     {{.url = url, .timeout = 0ms}, StartsWith("The time limit")},
                 });
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(OutsideCalls, KeepsToItsPolicy) {
  HttpClient strict({});
  const auto refusal =
      AllOf(HasSubstr("is not a public address"), HasSubstr("--allow-addresses"), Not(HasSubstr("secret")));
  expect(strict,
         {
             {{.url = server.url("/?secret", "http://me:secret@127.0.0.1")}, refusal},
             {{.url = server.url("/", "http://localhost")}, refusal},
             {{.url = server.url("/", "http://[::ffff:127.0.0.1]")}, AllOf(refusal, HasSubstr("because 127.0.0.1 is"))},
         });
  HttpClient disabled({.is_enabled = false});
  expect(disabled, {{{.url = server.url()}, HasSubstr("--no-outbound")}});
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(OutsideCalls, TakesNoProxyFromTheEnvironment) {
  const LoopbackServer proxy(serve_http);
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment at these times.
  setenv("http_proxy", proxy.url().c_str(), 1);
  unsetenv("no_proxy");
  unsetenv("NO_PROXY");
  const base::ScopeExit restore([] { unsetenv("http_proxy"); });
  // NOLINTEND(concurrency-mt-unsafe)
  expect(client, {{{.url = server.url("/missing")}, "404 gone"}});
  EXPECT_EQ(proxy.connections(), 0);
}

TEST_F(OutsideCalls, VerifiesCertificates) {
  std::signal(SIGPIPE, SIG_IGN);  // The server's OpenSSL may write after the client has gone.
  const LoopbackServer impostor(serve_self_signed);
  expect(client, {{{.url = impostor.url("/", "https://127.0.0.1")}, HasSubstr("certificate could not be verified")}});
}

TEST_F(OutsideCalls, ServesOthersWhileCallsHangAndEndsThoseWhenStopped) {
  loop.run([&] {
    net::TaskGroup hanging;
    for (int i = 0; i < 10; ++i) {
      hanging.spawn([&] { EXPECT_EQ(result_of(client, {.url = server.url("/hang")}), "unavailable"); });
    }
    net::TaskGroup quick;
    for (int i = 0; i < 50; ++i) {
      quick.spawn([&, i] {
        const std::string path = fmt::format("/{}", i);
        EXPECT_THAT(result_of(client, {.url = server.url(path)}), StartsWith("200 GET " + path + " "));
      });
    }
    quick.wait();
    EXPECT_FALSE(hanging.wait(net::after(1ms)));
    client.stop();
    EXPECT_TRUE(hanging.wait(net::after(5s)));
    EXPECT_EQ(result_of(client, {.url = server.url()}), "unavailable");
  });
}

}  // namespace
}  // namespace lockstep::outbound
