create table "Team" (id integer primary key, "Name" text, city text, budget numeric(10, 2));
create table "Player" (
    id integer primary key,
    team_id integer references "Team" (id),
    "Name" text,
    "order" integer,
    score real,
    fee numeric(10, 2),
    active boolean,
    born date,
    seen datetime,
    joined text,
    shirt text,
    millis integer
);
create table note (player text, body text);
insert into "Team" values
    (1, 'Owls', 'Leeds', 1000.50), (2, 'Foxes', 'York', 250.25), (3, 'Hares', 'Leeds', null),
    (4, 'Moles', null, 0.5);
insert into "Player" values
    (1, 1, 'Ann', 7, 2.5, 10.25, 1, '1990-01-31', '2024-03-01 00:00:00', '2020-01-15', '9', 2000000000),
    (2, 1, 'Bob', -7, -1.5, 3.5, 0, '2000-02-29', '2024-03-01 13:45:10', '2021-12-31 23:59:59', '10', 5),
    (3, 2, 'Cy_d', 0, 0.0, null, 1, '1985-12-31', '2023-12-31 23:59:59', 'unknown', '2.5', 70000),
    (4, 2, 'Dee\x', 2, null, 0.75, null, null, '2024-01-01 08:00:00', null, 'n/a', null),
    (5, null, 'E''ve 50%', null, 7.25, 99.99, 0, '2001-07-04', null, '', null, 1),
    (6, 3, null, 3, 1.125, 1.5, 1, '1999-01-03', '2024-03-31 12:00:00', '2022-06-05T07:08:09', '12 old', 3);
insert into note values ('1', 'fast'), ('02', 'slow'), ('x', null), ('1', 'keen');
