-- The one commit: check ownership, then write, publish, set timers and acknowledge.
-- args.fence     who is writing, and for which entry; absent for the command line
-- args.once      {key, field, token}: a commit whose token is already there has been applied
-- args.commands  Redis commands, and two of ZOE's own:
--                PARK order commands   run these when a reservation next settles
--                UNPARK                one has settled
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

redis.call('HSET', once.key, once.field, once.token)
for _, command in ipairs(args.commands) do
  if command[1] == 'UNPARK' then
    for _, parked in ipairs(redis.call('ZRANGE', PARKED, 0, -1)) do
      run_all(cjson.decode(parked))
    end
    redis.call('DEL', PARKED)
  elseif command[1] ~= 'PARK' then
    redis.call(unpack(command))
  elseif redis.call('EXISTS', HOLDS) == 1 then
    redis.call('ZADD', PARKED, command[2], command[3])
  else  -- The last reservation settled meanwhile, so nothing would wake it.
    run_all(cjson.decode(command[3]))
  end
end
return 'true'
