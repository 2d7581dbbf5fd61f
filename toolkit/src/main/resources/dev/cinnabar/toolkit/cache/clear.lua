reset(ARGV[3])
return {now}
