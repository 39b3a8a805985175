-- Keys come from the primary key or a unique index, and a changed key is a delete and a create.
-- server: any
SET NAMES utf8mb4;
CREATE TABLE pair (a INT, b VARCHAR(10), v INT, PRIMARY KEY (b,a));
INSERT INTO pair VALUES (1,'x',1),(2,'y"é',2);
UPDATE pair SET a=a+10;
UPDATE pair SET v=5;
DELETE FROM pair WHERE a=11;
CREATE TABLE keyless (a INT, b INT);
INSERT INTO keyless VALUES (1,1),(1,1);
UPDATE keyless SET a=2 LIMIT 1;
DELETE FROM keyless WHERE a=1;
CREATE TABLE by_index (a INT NOT NULL, b INT, UNIQUE KEY (a));
INSERT INTO by_index VALUES (1,1);
UPDATE by_index SET a=2;
CREATE TABLE typed (d DATE, n DECIMAL(6,2), b VARBINARY(4), at DATETIME, PRIMARY KEY (d,n,b,at));
INSERT INTO typed VALUES ('2020-01-01',1.50,x'00FF','2020-01-01 01:02:03');
UPDATE typed SET n=2;
CREATE TABLE `odd name-é` (`the id` INT PRIMARY KEY, `größe` INT);
INSERT INTO `odd name-é` VALUES (1,2);
BEGIN;
INSERT INTO pair VALUES (7,'z',7);
INSERT INTO keyless VALUES (7,7);
DELETE FROM pair WHERE a=7;
COMMIT;
