#pragma once

#include "http/handler.h"
#include "rest/origins.h"
#include "rest/route.h"

namespace lockstep::rest {

// Finds a request's route, and turns whatever it throws into a reply.
class Router : public http::Handler {
 public:
  // The first two must outlive this. `origins` are as Origins::parse gives them.
  Router(engine::Engine& engine, const api::Limits& limits, std::vector<std::string> origins);

  http::Response handle(const http::Request& request) override;
  http::Response refuse(const Error& error, const http::Request& partial) override;

 private:
  struct Entry {
    Route route;
    std::vector<std::string_view> segments;
  };

  http::Response dispatch(Exchange& exchange);

  engine::Engine& engine_;
  const api::Limits& limits_;
  const Origins origins_;
  std::vector<Entry> entries_;
};

}  // namespace lockstep::rest
