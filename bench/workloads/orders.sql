-- Fills, indexes, joins and updates a database.
PRAGMA temp_store = MEMORY;

CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, amount INTEGER, note TEXT);

WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 10000)
INSERT INTO customers SELECT n, printf('customer %x', n * 2654435761 % 1000003), n % 17 FROM counter;

WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 300000)
INSERT INTO orders SELECT n, n * 7919 % 10000 + 1, n * 104729 % 997, printf('%x', n * n) FROM counter;

CREATE INDEX orders_by_customer ON orders (customer, amount);

SELECT region, count(*), sum(amount) FROM orders JOIN customers ON customers.id = customer GROUP BY region;
SELECT substr(note, 1, 2) AS prefix, avg(amount) FROM orders GROUP BY prefix ORDER BY 2 DESC LIMIT 5;
UPDATE orders SET note = upper(note) WHERE note LIKE '%a%';
SELECT count(DISTINCT note) FROM orders;
