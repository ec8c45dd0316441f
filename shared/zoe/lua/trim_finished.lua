-- Drop a work stream's finished entries, and the names of consumers that are gone.
-- args.stream
-- args.before  only entries older than this time, in milliseconds

local function time_of(id) return tonumber(string.match(id, '^%d+')) end

local keep_from = tonumber(args.before)
local pending = redis.call('XPENDING', args.stream, GROUP)
if pending[1] > 0 then keep_from = math.min(keep_from, time_of(pending[2])) end
for _, flat in ipairs(redis.call('XINFO', 'GROUPS', args.stream)) do
  local after = '(' .. as_table(flat)['last-delivered-id']
  local unread = redis.call('XRANGE', args.stream, after, '+', 'COUNT', 1)[1]
  if unread then keep_from = math.min(keep_from, time_of(unread[1])) end
end
redis.call('XTRIM', args.stream, 'MINID', string.format('%d', keep_from))

for _, flat in ipairs(redis.call('XINFO', 'CONSUMERS', args.stream, GROUP)) do
  local consumer = as_table(flat)
  if consumer.pending == 0 and not is_alive(consumer.name) then
    redis.call('XGROUP', 'DELCONSUMER', args.stream, GROUP, consumer.name)
  end
end
return 'true'
