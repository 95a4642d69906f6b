# With -sRe: whether each line of a log is a record, with the fields that all writers share.
rtrimstr("\n") | split("\n") | map(fromjson)
| all(."@level" and ."@message" and ."@module" and (."@timestamp" | test("^\\d{4}-\\d\\d-\\d\\dT[\\d:.]+(Z|[+-]\\d\\d:\\d\\d)$")))
