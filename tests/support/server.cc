#include "support/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "base/text.h"

namespace timbre {

Server::Server(Handler handler)
    : handler_(std::move(handler)), socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket_.get(), generic, size) != 0 || listen(socket_.get(), 16) != 0 ||
      getsockname(socket_.get(), generic, &size) != 0)
    throw Error("cannot listen: {}", SystemErrorText());
  url_ = Format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] { Serve(); });
}

Server::~Server() {
  shutdown(socket_.get(), SHUT_RDWR);
  thread_.join();
}

std::string Server::Reply(int status, const std::string& headers, const std::string& body) {
  return Format("HTTP/1.1 {} -\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers,
                body);
}

std::vector<std::string> Server::Requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void Server::Serve() {
  while (true) {
    const Descriptor client(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client.get() < 0) return;
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && read(client.get(), &byte, 1) == 1;) request += byte;
    if (!request.starts_with("GET ") && !request.starts_with("HEAD ")) continue;
    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
    }
    const std::string reply = handler_(std::string(Split(request)[1]));
    send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
  }
}

}  // namespace timbre
