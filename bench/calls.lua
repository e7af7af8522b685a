-- A wrk script that sends the calls in a file (see load.mjs) in turn, from a random start, and checks each reply.
-- wrk does not say which connection a reply came on, so a reply is matched by its mark to a call that is in flight.
-- With one connection for each thread, that is the very call that it answers.
local threads = {}

function setup(thread)
  thread:set("number", #threads)
  table.insert(threads, thread)
end

-- Only the calls in flight are looked up by mark. A table of them all would cost the load a cache miss or two for each.
local requests, marks, needles, in_flight = {}, {}, {}, {}
local status_wanted, mark_pattern, position

function init(args)
  status_wanted, mark_pattern = tonumber(args[2]), '"' .. args[3] .. '":"([^"]*)"'
  for line in io.lines(args[1]) do
    local fields = line:gmatch("[^\t]+")
    local request, mark, own = fields():gsub("\r", "\r\n"), fields(), {}
    for needle in fields do table.insert(own, needle) end
    table.insert(requests, request)
    table.insert(marks, mark)
    table.insert(needles, own)
  end
  math.randomseed(tonumber(args[4]) + number)
  position = math.random(#requests)
  wrong = 0
end

function request()
  position = position % #requests + 1
  local call = in_flight[marks[position]] or { count = 0, needles = needles[position] }
  in_flight[marks[position]], call.count = call, call.count + 1
  return requests[position]
end

local function is_right(status, body)
  local mark = body and body:match(mark_pattern)
  local call = in_flight[mark]
  if status ~= status_wanted or not call then return false end
  call.count = call.count - 1
  if call.count == 0 then in_flight[mark] = nil end
  for _, needle in ipairs(call.needles) do
    if not body:find(needle, 1, true) then return false end
  end
  return true
end

function response(status, _, body)
  if is_right(status, body) then return end
  wrong = wrong + 1
  example = example or status .. " " .. (body or ""):sub(1, 400)
end

function done(summary, latency)
  local total, shown = 0, nil
  for _, thread in ipairs(threads) do
    total, shown = total + thread:get("wrong"), shown or thread:get("example")
  end
  if shown then print("For example: " .. shown) end
  print(("Wrong replies: %d"):format(total))
  print(("Totals: %d %d %d"):format(summary.requests, summary.duration, latency:percentile(50)))
end
