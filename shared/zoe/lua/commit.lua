-- The one commit: check ownership, then write, publish, set timers and acknowledge.
-- args.fence     who is writing, and for which entry; absent for the command line
-- args.once      {key, field, token}: a commit whose token is already there has been applied
-- args.commands  Redis commands, and two of ZOE's own:
--                PARK job order commands   queue for money; the commands bring the job back
--                UNPARK job                money came free, or this job has left the queue
-- Answers true if the commit is applied, now or before, and false if the fence refused it.

if args.fence and not may_write(args.fence) then return 'false' end
local once = args.once
if redis.call('HGET', once.key, once.field) == once.token then return 'true' end

-- Scripts do not roll back, so whatever could fail is found before the first write.
local NEEDS = {XADD = 'stream', HSET = 'hash', HDEL = 'hash', ZADD = 'zset', ZREM = 'zset',
               INCRBY = 'string'}
for _, command in ipairs(args.commands) do
  local needed = NEEDS[command[1]]
  local found = needed and redis.call('TYPE', command[2]).ok
  if needed and found ~= needed and found ~= 'none' then
    return redis.error_reply('WRONGTYPE ' .. command[2] .. ' is a ' .. found)
  end
end

-- One job at a time is woken, oldest first, and passes its turn on unless it parks again.
local function end_turn(job)
  if redis.call('GET', WOKEN) == job then redis.call('DEL', WOKEN) end
end

local function wake_oldest()
  local oldest = redis.call('EXISTS', WOKEN) == 0 and redis.call('ZPOPMIN', PARKED)[1]
  if not oldest then return end
  local job, commands = unpack(cjson.decode(oldest))
  redis.call('SET', WOKEN, job)
  run_all(cjson.decode(commands))
end

redis.call('HSET', once.key, once.field, once.token)
for _, command in ipairs(args.commands) do
  if command[1] == 'UNPARK' then
    end_turn(command[2])
    wake_oldest()
  elseif command[1] == 'PARK' then
    end_turn(command[2])
    redis.call('ZADD', PARKED, command[3], cjson.encode({command[2], command[4]}))
    -- If the last reservation settled meanwhile, nothing else would wake it.
    if redis.call('EXISTS', HOLDS) == 0 then wake_oldest() end
  else
    redis.call(unpack(command))
  end
end
return 'true'
