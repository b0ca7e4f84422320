-- One query a line. Each must give SQLite's rows on every engine, and in order if it sorts them.

-- Names
select name, "ORDER" from player
select P.NAME, t.name from PLAYER p join team T on P.TEAM_ID = t.ID
select team.name, count(*) from player join team on team_id = team.id group by team.name
select NAME from (select name from player) where Name like 'a%'
select x.TOTAL from (select sum(score) as Total from player) as X
with Big as (select name as Who, score from player) select WHO from big where SCORE > 1
with n(i) as (select 1 union all select i + 1 from n where i < 4) select i / 2 from n
select count(*) from (select * from player join team on team_id = team.id)
select city, * from team join note on id = player
select count(*) from (select team_id from player intersect select id from team)
select name from team join (select id, 1 as one from player) using (ID)
select p.name, body from player p join team join note on p.team_id = team.id and note.player = p.id
select p.name from player p join team t on t.id = q.team_id join player q on q.id = p.id
select name from player where name = 'Dee\x' or name = 'E''ve 50%'

-- Arithmetic
select "order" / 2, "order" % 3, "order" / 2.0, 7 / "order", 7 % "order", 1 / 0 from player
select score / "order", fee / 3, score % 2, -"order" / 2, abs("order") / 2 from player
select sum("order") / count(*), sum(millis) / 7, avg("order"), 100.0 * count(score) / count(*) from player
select total / 4 from (select sum("order") as total from player)
select millis * 1000, millis * "order", 5 * 1024 * 1024 * 1024 from player
select 10 - "order" / 2 * 3, 10 / ("order" + 1), 2 * ("order" / 2), 1 - (1 - id) from player
select round(score), round(score, 2), round(fee, 1), round("order") / 2, round(id / 4.0) from player
select round(avg(score), 2), round(avg("order"), 1), round(sum(fee) / count(*), 2) from player
select cast(score as integer), cast(fee as int), cast("order" as real) / 2, cast(id as text) from player
select cast(shirt as integer), cast(shirt as real), cast(nullif(shirt, '') as numeric) from player
select max(id, "order"), min(score, 1), total(score) from player group by id
select total(score) from player where id > 9
select (select max(id) from team) / 3, (select count(*) from player) / (select count(*) from team)

-- Numbers and text
select avg(shirt), sum(shirt), max(shirt) from player
select shirt + 1, '3' * id from player
select id from player where shirt = 9 or shirt > 11
select id from player where shirt in (9, 10) or id in ('3', 'x')
select id from player where id = '2' or score > '2.4' or "order" = 'none'
select id from player where id != '' and "order" between '0' and 5
select name, body from player join note on player.id = note.player
select name from player where id in (select player from note)
select body from note where player in (select id from player)
select coalesce("order", 'none') || '', iif(id > 2, id, 'low') || '' from player
select nullif(id, ''), nullif(shirt, '9'), nullif("order", 0) from player
select case shirt when 9 then 'nine' when 10 then 'ten' end from player

-- Text
select name || ' #' || id || ' ' || born, id || id, 'x' || (id + 1) from player
select id from player where name like 'a%' or name like '%B'
select id from player where name not like '%E%'
select id from player where name like '%\x' or name like '%\_%'
select id from player where name like '%!%' escape '!' or name like 'cy!_d' escape '!'
select p.id, t.id from player p, team t where t.name like '%' || substr(p.name, 1, 1) || '%'
select id from player where id like '1%' or millis like '%000'
select id from player where name glob '[A-B]*' or name glob 'c*' or name glob 'C?_d'
select id from player where name = 'ANN' collate nocase
select length(name), length(millis), upper(name), lower(id), trim(shirt, '1'), replace(millis, 0, 'o') from player
select substr(name, 2), substr(name, 1, 2), substr(name, -2), substr(name, -3, 2), substr(name, 0, 3), substr(name, -5, 3) from player
select instr(name, ' '), substr(name, 1, instr(name, ' ') - 1), substr(millis, id) from player
select group_concat(id), group_concat(name, '; ') from player where id = 2
select length(group_concat(distinct team_id)), length(group_concat(born)) from player
select printf('%.1f%%', fee + 0.01), printf('%s-%03d', name, id) from player

-- Booleans
select id from player where active = 1
select id from player where active
select id from player where not active or "order"
select id from player where active in (0, 2) or active > 0.5
select sum(active), avg(active), max(active), sum(score > 1), 100 * sum(id in (1, 2)) / count(*) from player
select active + 1, active || '', cast(active as integer), coalesce(active, 0), (id > 2) * 5, (id > 2) = 1 from player
select iif("order", 'y', 'n'), case when score then 1 else active end, "order" is true from player
select id from player where active is not 1 and team_id is not null
select count(*) filter (where active), sum(id) filter (where score > 1) from player
select id from player where id not in ()
select not id not between 2 and 3, not not id in (1), not name not like 'a%', not name is not null from player

-- Dates
select strftime('%Y', born), strftime('%Y-%m', seen), strftime('%d/%m/%Y %H:%M:%S', seen) from player
select strftime('%w', born), strftime('%W', born), strftime('%j', seen), strftime('%Y-W%W', seen), strftime('%s', seen), strftime('%f', seen) from player
select strftime('day %d of "%m", 100%%', born) from player
select strftime('%Y', joined), date(joined), datetime(joined), time(joined) from player
select date(seen), datetime(born), time(seen), unixepoch(born), date(millis, 'unixepoch') from player
select date(born, '+1 month'), date(born, '-1 year'), date(seen, '-1 months'), date(born, '+10 days') from player
select date(born, 'start of month', '+1 month', '-1 day'), date(seen, 'start of year'), datetime(seen, 'start of day') from player
select datetime(seen, '+90 minutes', '-1.5 hours'), date(born, 'weekday 0'), date(seen, 'weekday 1', '-7 days') from player
select date('2024-01-31', '+1 month'), date('2024-01-15', '-2 months'), date('nonsense'), datetime('2024-01-15 10:00')
select julianday(born), julianday(seen) - julianday(born), cast((julianday('2025-01-01') - julianday(born)) / 365.25 as integer) from player
select avg(julianday(seen) - julianday(joined)), date(julianday(max(born)) + 1) from player
select strftime('%Y', seen) - strftime('%Y', born), (cast(strftime('%m', born) as integer) + 2) / 3, seen - born from player
select id from player where strftime('%Y', seen) = '2024' and strftime('%m', seen) in ('01', '03')
select id from player where born < date('now', '-20 years') and seen < datetime('now') and seen <= current_date
select strftime('%Y', 'now') > '2023', date('now', 'start of month') <= date(), julianday('now') - julianday(born) > 0 from player
select seen > '2024-03-01', seen >= '2024-03-01', seen < '2024-03-01', seen <= '2024-03-01', seen = '2024-03-01' from player
select seen > '2024-03', seen <= '2024-01', '2024-03' < seen, seen = '2024-03-01 00:00:00', seen > '2024-03-01 13:45' from player
select born >= '2000-02', born <= '1999-01-03', born = '1999-01-03', born < '2000-02-31', born != '', born >= '1999-01-03 00:00:00' from player
select id from player where seen between '2024-01-01' and '2024-03-01'
select id from player where seen not between '2024-01' and '2024-03-31' and id > 0
select id from player where date(seen) between '2024-01-01' and '2024-03-01' or date(seen) in ('2024-03-31')
select seen > date(seen), seen <= date(seen), seen = date(seen), date(seen) < seen, joined < seen, joined > born from player
select '2024-01-31' between '1990-01-01 08:00:00' and born, '2024-02' between born and seen from player
select id from player where seen like '2024-03%' or born like '%-31'
select substr(seen, 1, 7), substr(born, 6, 2), length(seen), coalesce(born, 'never') from player
select max(seen), min(born) from player where seen = (select max(seen) from player)
select strftime('%Y-%m', seen) as month, count(*) from player group by month having month > '2023' order by month
select cast(strftime('%Y', born) as integer) / 10 * 10, count(*) from player group by strftime('%Y', born) having strftime('%Y', born) > '1989'

-- Order and NULLs
select id from player order by score
select id from player order by score desc
select id from player order by born nulls last
select id, rank() over (order by fee desc), lag("order") over (order by id) / 2 from player
select name from player order by id limit -1 offset 4
select cast(millis as text) from player order by millis
select score as id from player order by id
select name from team union select name from player order by name desc limit 3
select t.name from team t union select p.name from player p order by p.name
select id from team union select team_id from player intersect select "order" from player
select id || '' from (select id from team union all select body from note)

-- Grouping
select team.name, city, count(*) from player join team on team_id = team.id group by team_id
select name, max(score) from player
select name, born, fee, active, id, min(score) from player
select team_id, name, seen, max(fee) from player group by team_id
select name, max(score) from player where id > 9
select name, id, count(*) from team group by city
select city from team group by city having budget > 500 order by name
select * from team group by id
select team.*, count(*) from team left join player on team_id = team.id group by team.id
select count(*), (select count(*) from player where team_id = team.id) from team group by name
select player, body from note where player != '1' group by player
select name, sum(count(*)) over () from team group by id
select name from (select name, max(score) from player)
select team_id, count(*) as n from player group by 1 having n > 1 order by n + team_id desc
select id * 2 as twice from player where twice * 3 > 20
select team_id, sum(score) as score from player group by team_id having sum(score) > 0.5 order by score
select (id / 2) as half, count(*) from player group by half
select 'x', count(*) from player group by 'x' order by 'y'
select 'all' as what, count(*) from player group by what
select distinct city from team order by id
select distinct city from team where city is not null order by budget desc
select distinct team_id from player group by team_id order by sum(fee) desc
select distinct count(*) from player where team_id > 0 group by team_id order by team_id

-- Subqueries
select name from team where id in (select team_id from player order by score desc limit 2)
select name from team where id = (select team_id from player order by id)
select (select name from player where team_id = team.id order by id) from team
select name from team where not exists (select * from player where team_id = team.id)
select team.id, player.id from team full join player on team_id = team.id
