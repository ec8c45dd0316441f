-- Set money aside for one model call, if it fits under every cap.
-- args.fence, args.job_id, args.journal_key
-- args.stop_key  exists once the job has been stopped
-- args.hold      {amount, accounts, ...} as JSON text
-- args.caps      [{account, spent_key, limit}]
-- Answers {outcome = "reserved" | "fenced" | "stopped"}, or, with nothing reserved,
-- {outcome = "short", balances = [[spent, held]]} in the order of the caps.

if not may_write(args.fence) then return '{"outcome":"fenced"}' end
if redis.call('HEXISTS', HOLDS, args.job_id) == 1 then return '{"outcome":"reserved"}' end
if redis.call('EXISTS', args.stop_key) == 1 then return '{"outcome":"stopped"}' end

local held = {}
for _, text in ipairs(redis.call('HVALS', HOLDS)) do
  local hold = cjson.decode(text)
  for _, account in ipairs(hold.accounts) do held[account] = (held[account] or 0) + hold.amount end
end

local amount, fits, balances = cjson.decode(args.hold).amount, true, {}
for at, cap in ipairs(args.caps) do
  local spent = tonumber(redis.call('GET', cap.spent_key) or 0)
  balances[at] = {spent, held[cap.account] or 0}
  fits = fits and spent + balances[at][2] + amount <= cap.limit
end
if not fits then return cjson.encode({outcome = 'short', balances = balances}) end

redis.call('HSET', HOLDS, args.job_id, args.hold)
redis.call('HSET', args.journal_key, 'hold', args.hold)
return '{"outcome":"reserved"}'
