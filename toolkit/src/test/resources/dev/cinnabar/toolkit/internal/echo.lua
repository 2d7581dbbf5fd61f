-- Returns the arguments, beside every other shape of reply.
return {ARGV, {}, false, {{-7}}, 'inf'}
