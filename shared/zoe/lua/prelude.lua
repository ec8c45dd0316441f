-- Put in front of every script, after the key names from keys.py.
-- A script takes one JSON object, `args`, and answers in JSON. Null fields are left out.

local args = cjson.decode(ARGV[1])

local function is_alive(process)
  return redis.call('HEXISTS', PROCESSES, process) == 1
end

-- Redis lets anyone acknowledge any entry, so each write checks its right to happen first.
local function may_write(fence)
  if not is_alive(fence.process) then return false end
  if not fence.stream then return true end
  local mine = redis.call('XPENDING', fence.stream, GROUP, fence.id, fence.id, 1, fence.process)
  return #mine == 1
end

local function run_all(commands)
  for _, command in ipairs(commands) do redis.call(unpack(command)) end
end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function as_table(flat)
  local fields = {}
  for at = 1, #flat, 2 do fields[flat[at]] = flat[at + 1] end
  return fields
end

-- cjson writes an empty list as an object.
local function json_list(items)
  return #items == 0 and '[]' or cjson.encode(items)
end

local function held_by_account()
  local held = {}
  for _, text in ipairs(redis.call('HVALS', HOLDS)) do
    local hold = cjson.decode(text)
    for _, account in ipairs(hold.accounts) do held[account] = (held[account] or 0) + hold.amount end
  end
  return held
end
