-- Sends the requests of a file in turn. Its first line is a header; the others are PATH BODY.
-- ######## in one becomes eight hex digits that do not repeat, in no order that helps an index.

local requests, count = {}, 0

function init(args)
  local lines = io.lines(args[1])
  local name, value = lines():match("(.-): (.*)")
  wrk.headers[name] = value
  count = tonumber(args[2])
  for line in lines do
    local request = wrk.format("POST", line:match("(%S+)"), nil, line:match(" (.*)"))
    local at = request:find("########", 1, true)
    requests[#requests + 1] = at and { request:sub(1, at - 1), request:sub(at + 8) } or { request }
  end
end

function request()
  count = count + 1
  local parts = requests[count % #requests + 1]
  return parts[2] and parts[1] .. bit.tohex(count * 2654435761ULL, 8) .. parts[2] or parts[1]
end

function done(summary, latency)
  local errors = summary.errors
  print(
    summary.requests,
    summary.duration,
    latency:percentile(50),
    latency:percentile(99),
    errors.connect + errors.read + errors.write + errors.status + errors.timeout
  )
end
