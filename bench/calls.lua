-- A wrk script that sends the calls in a file (see load.mjs) in turn, from a random start, and checks each reply.
-- wrk does not say which connection a reply came on, so a reply is matched by its mark to a call that is in flight.
-- With one connection for each thread, that is the very call that it answers.
local threads = {}

function setup(thread)
  thread:set("number", #threads)
  table.insert(threads, thread)
end

local requests, marks, needles, in_flight = {}, {}, {}, {}
local status_wanted, mark_pattern, position

function init(args)
  status_wanted, mark_pattern = tonumber(args[2]), '"' .. args[3] .. '":"([^"]*)"'
  for line in io.lines(args[1]) do
    local fields = line:gmatch("[^\t]+")
    local request, mark = fields():gsub("\r", "\r\n"), fields()
    table.insert(requests, request)
    table.insert(marks, mark)
    needles[mark], in_flight[mark] = {}, 0
    for needle in fields do table.insert(needles[mark], needle) end
  end
  math.randomseed(tonumber(args[4]) + number)
  position = math.random(#requests)
  wrong = 0
end

function request()
  position = position % #requests + 1
  in_flight[marks[position]] = in_flight[marks[position]] + 1
  return requests[position]
end

local function is_right(status, body)
  local mark = body and body:match(mark_pattern)
  if status ~= status_wanted or (in_flight[mark] or 0) == 0 then return false end
  in_flight[mark] = in_flight[mark] - 1
  for _, needle in ipairs(needles[mark]) do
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
