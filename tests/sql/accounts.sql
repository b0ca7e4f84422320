-- Each query on the demo's shop is followed by its account. SQLite's dialect unless one is named.

select c.country, sum(o.total) t from customers c join orders o on o.customer_id = c.id where strftime('%Y', o.ordered_on) = '2024' group by 1 order by t desc limit 5
-- The sum of order total for each customer country, where the ordered-on date is in 2024; highest first, top 5.

select c.name from customers c left join orders o on o.customer_id = c.id where o.id is null
-- The name of each customer, where there is no matching order.

select c.name from customers c left join orders o on o.customer_id = c.id and o.total > 9 where o.id is null and (c.city = 'A' or c.city = 'B')
-- The name of each customer, where there is no matching order (where the order total is more than 9) and (the customer city is "A" or the customer city is "B").

select c.name, count(o.id) from customers c left join orders o on o.customer_id = c.id group by c.id
-- The customer name and number of orders for each customer, including each customer with no matching order.

select c.name, count(*) from customers c left join orders o on o.customer_id = c.id group by c.name
-- The number of orders (having none counts as one) for each customer name, including each customer with no matching order.

select c.name, o.total from customers c left join orders o on o.customer_id = c.id
-- The customer name and order total for each order, including each customer with no matching order.

select name from customers c where not exists (select 1 from orders o where o.customer_id = c.id and total > 5)
-- The name of each customer, where there is no order (where the order belongs to the customer and the order total is more than 5).

select name from products p where price > (select avg(price) from products q where q.category_id = p.category_id)
-- The name of each product, where the price is more than (the average other product price, where the other product's category id is the product's category id).

select name from products where price > (select avg(price) from products)
-- The name of each product, where the price is more than (the average product price).

select a.name, b.name from customers a join customers b on a.city = b.city and a.id < b.id
-- The customer name and other customer name for each customer and other customer combination, where the customer city is the other customer city and the customer id is less than the other customer id.

select sum(o.total) from orders o join order_items i on i.order_id = o.id
-- The sum of order total (once for each order item).

select c.name, count(*) from customers c join orders o on o.customer_id = c.id group by o.customer_id having count(*) > 3
-- The customer name and number of orders for each customer, keeping those where the number of orders is more than 3.

select count(distinct customer_id) from orders where ordered_on >= '2024-03-01' and ordered_on < '2024-04-01'
-- The number of different customers across orders, where the ordered-on date is in March 2024.

select strftime('%Y-%m', ordered_on) m, round(avg(total), 2) from orders group by m order by m
-- The average order total (to 2 decimals) for each year and month of the ordered-on date; earliest year and month of the ordered-on date first.

select count(*) from orders where ordered_on >= date('now', 'start of month', '-1 month')
-- The number of orders, where the ordered-on date is no earlier than 1 month before the start of the month of today.

select count(*) from orders where strftime('%Y', ordered_on) = 2024
-- The number of orders, where `STRFTIME('%Y', ordered_on) = 2024`.

with spend as (select customer_id, sum(total) as spent from orders group by 1) select c.name, s.spent from spend s join customers c on c.id = s.customer_id where spent > 100
-- The customer name and spent in "spend" for each "spend" row and customer combination, where the customer id is the customer id in "spend" and the spent in "spend" is more than 100; "spend" is (the sum of order total (as "spent") for each customer).

select avg(n) from (select count(*) n from orders group by customer_id)
-- The average n across "result" rows; "result" is (the number of orders (as "n") for each customer).

select count(*) from (select customer_id from orders group by customer_id having count(*) > 1)
-- The number of "result" rows; "result" is (each customer id across orders, keeping those where the number of orders is more than 1).

select name, rank() over (partition by category_id order by price desc) from products
-- The name and rank within each category id (highest price first) of each product.

select ordered_on, sum(total) over (order by ordered_on) from orders
-- The ordered-on date and sum of order total so far (earliest ordered-on date first) of each order.

select status, count(*) * 100.0 / sum(count(*)) over () from orders group by status
-- (the number of orders times 100.0) divided by the sum of number of orders over all groups for each status.

select sum(case when status = 'cancelled' then 1 else 0 end) / count(*) from orders
-- The number of orders (only where the status is "cancelled") divided by the number of orders (dropping the remainder).

select distinct city from customers where name not like 'A%' and country not in ('USA', 'Japan') and joined_on is not null order by city limit 3 offset 2
-- The city of each customer, without repeats, where the name does not start with "A" and the country is not one of "USA" or "Japan" and the joined-on date is not missing; by city in alphabetical order, skipping the first 2, next 3.

select name from customers union select name from products order by name desc
-- All of (the name of each customer) together with (the name of each product); highest name first.

select * from orders where not (total between 1 and 5 or status glob 'x*')
-- Everything about each order, where it is not so that (the total is from 1 to 5 or `status GLOB 'x*'`).

select p.name, sum(i.quantity * i.unit_price) from products p, order_items i where i.product_id = p.id group by p.name
-- The sum of (order item quantity times the unit price) for each product name.

select count(*) from customers, products
-- The number of customer and product combinations.

select * from customers c right join orders o on o.customer_id = c.id
-- Everything about each row, from customers and orders combined by `RIGHT JOIN orders AS o ON o.customer_id = c.id`.

select name, max(price) from products
-- The name and highest product price.

select count(*) from orders where customer_id in (select id from customers where country = 'USA')
-- The number of orders, where the customer id is among (the id of each customer, where the country is "USA").

select total / 2 as total from orders where total > 4 order by total
-- The total divided by 2 of each order, where the total is more than 4; lowest total divided by 2 first.

select max(ordered_on), count(status) from orders
-- The latest ordered-on date and number of orders with a value for order status.

select 1
-- 1.

values (1)
-- The result of `VALUES (1)`.

select p.name from products p left join categories c on c.id = p.category_id
-- The name of each product, including each product with no matching category.

select count(*) from orders group by status
-- The number of orders for each status.

select status from orders group by status, customer_id
-- Each status and customer id across orders.

select o.* from orders o join customers c on c.id = o.customer_id
-- Everything about each order.

select name from customers c where (select count(*) from orders where customer_id = c.id) > 3
-- The name of each customer, where (the number of orders, where the order belongs to the customer) is more than 3.

postgres: select date_trunc('month', ordered_on), count(*) filter (where total > 5) from orders where extract(year from ordered_on) = 2024 and ordered_on > now() - interval '7 days' group by 1 order by 2 desc nulls last fetch first 3 rows only
-- The number of orders (only where the total is more than 5) for each start of the month of the ordered-on date, where the ordered-on date is in 2024 and the ordered-on date is after 7 days before now; highest first (missing values last), top 3.

postgres: select distinct on (city) name from customers where id > 3
-- The result of `SELECT DISTINCT ON (city) name FROM customers WHERE id > 3`.

postgres: select name from products where price > all (select total from orders) and name is distinct from 'x' and id = any(array[1,2])
-- The name of each product, where the price is more than every one of (the total of each order) and `name IS DISTINCT FROM 'x'` and `id = ANY(ARRAY[1, 2])`.

mysql: select month(ordered_on), count(*) from orders where year(ordered_on) = 2024 and ordered_on > date_sub(curdate(), interval 30 day) group by 1
-- The number of orders for each month number of the ordered-on date, where the ordered-on date is in 2024 and the ordered-on date is after 30 days before today.

duckdb: select status, count(*) from orders where date_part('year', ordered_on) = 2024 group by all order by all
-- The result of `SELECT status, COUNT(*) FROM orders WHERE DATE_PART('year', ordered_on) = 2024 GROUP BY ALL ORDER BY ALL`.

duckdb: from orders qualify row_number() over (partition by status order by total desc) = 1
-- Everything about each order, keeping those where the position within each status (highest total first) is 1.

select x * 2 as x from (select total as x from orders) where x > 4
-- The x times 2 of each "result" row, where the x is more than 4; "result" is (the total (as "x") of each order).

select c.name from customers c left join orders o on o.customer_id = c.id where o.total > 5
-- The customer name for each order, where the order total is more than 5.

select total(total) from orders
-- `TOTAL(total)` from orders.

select c.name, count(o.id) from customers c left join orders o on o.customer_id = c.id and o.status = 'x' group by c.id
-- The customer name and number of orders for each customer, including each customer with no matching order (where the order status is "x").

select count(*) from orders where status = "shipped"
-- The number of orders, where the status is "shipped".

select name from customers c where id not in (select customer_id from orders) and exists (select 1 from products)
-- The name of each customer, where the id is not among (the customer id of each order) and there is a product.


select count(*) from orders where strftime('%Y-%m', ordered_on) = strftime('%Y-%m', 'now', 'start of month', '-1 month')
-- The number of orders, where the year and month of the ordered-on date is the year and month of 1 month before the start of the month of now.

select count(*) from orders where strftime('%Y', ordered_on) = strftime('%Y', 'now')
-- The number of orders, where the year of the ordered-on date is the year of now.

select count(*) from orders where not coalesce(total >= 60, false)
-- The number of orders, where it is not so that (the total is at least 60).

select total from orders order by total desc limit 1 offset 1
-- The total of each order; highest total first, only place 2.
