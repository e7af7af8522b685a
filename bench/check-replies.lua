-- A wrk script that counts the replies that are not 200 with the body given as its first argument.
-- A second argument is JSON to POST. A reply must then be 201, and contain the first.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  expected = args[1]
  wrong = 0
  if args[2] then
    wrk.method = "POST"
    wrk.body = args[2]
    wrk.headers["Content-Type"] = "application/json"
  end
end

local function is_right(status, body)
  if wrk.body then return status == 201 and body:find(expected, 1, true) end
  return status == 200 and body == expected
end

function response(status, _, body)
  if not is_right(status, body) then wrong = wrong + 1 end
end

function done()
  local total = 0
  for _, thread in ipairs(threads) do total = total + thread:get("wrong") end
  print("Wrong replies: " .. total)
end
