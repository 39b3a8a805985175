SET SESSION time_zone='+00:00';
CREATE TABLE orders (id INT PRIMARY KEY, small TINYINT DEFAULT 3, big BIGINT, total DECIMAL(22,2) DEFAULT 1.5,
 tiny DECIMAL(12,10), ratio DOUBLE, single FLOAT, paid BIT, note VARCHAR(40) DEFAULT 'none', digits CHAR(4),
 region VARCHAR(9), photo VARBINARY(9) DEFAULT 'é', day DATE, clock TIME, made DATETIME, exact DATETIME(6),
 seen TIMESTAMP NULL, kind ENUM('a','b') NOT NULL DEFAULT 'b');
INSERT INTO orders VALUES
 (1,-5,10000000000,12.34,0.0000000012,1e300,1.1,1,'say "hé" \\','-12','north',x'00FF','2024-02-29','13:14:15',
  '2024-03-31 02:30:00','2024-10-27 02:30:00.123456','2024-03-31 01:30:00','a'),
 (2,127,-4294967296,-10000000000.99,0,-2.5,1e10,0,'true','+7',' ',x'','1969-12-31','00:00:00',
  '1969-12-31 23:59:59','1850-01-01 00:00:00.000001','2024-11-03 06:30:00','b');
INSERT INTO orders (id,small,total,note,photo) VALUES (3,NULL,NULL,NULL,NULL);
INSERT INTO orders (id,made,day) VALUES (4,'1000-01-01 12:00:00','1582-10-04'),(5,'2024-12-29 00:05:00','9999-12-31');
UPDATE orders SET note='changed', ratio=0.001 WHERE id=1;
UPDATE orders SET id=12 WHERE id=2;
DELETE FROM orders WHERE id IN (1,3);
CREATE TABLE places (id VARCHAR(9) PRIMARY KEY, place POINT, at TIMESTAMP(6) NULL);
INSERT INTO places VALUES ('a"\\',POINT(1,2),'2024-06-01 00:00:00.120000'),('b',NULL,NULL);
UPDATE places SET id='c', place=POINT(3,4) WHERE id<>'b';
CREATE TABLE outbox (id INT PRIMARY KEY, aggregatetype VARCHAR(20) NOT NULL, aggregateid VARCHAR(20),
 type VARCHAR(20) NOT NULL, payload TEXT, made DATETIME(6) NOT NULL DEFAULT '2024-05-06 07:08:09.5', part INT);
INSERT INTO outbox (id,aggregatetype,aggregateid,type,payload,part) VALUES
 (1,'order','7','Made','{"id":7,"big":12345678901,"price":1.5,"ok":true,"no":null,"in":{"a":"é"},"none":[]}',0),
 (2,'order','7','Paid','{"tags":["a",null],"lines":[{"n":1},{"n":2}],"grid":[[1],[2,3]]}',NULL),
 (3,'user',NULL,'Gone',NULL,1),(4,'user','9','Blank',' ',2),(5,'user','9','Text','plain',2),
 (6,'user','9','Mixed','{"a":[1,"x"]}',2),(7,'user','9','List','[1]',2),(8,'user','9','Cut','{"a":',2);
UPDATE outbox SET type='Late' WHERE id=1;
DELETE FROM outbox WHERE id=2;
TRUNCATE places;
CREATE TABLE spelled (id VARCHAR(9) PRIMARY KEY) CHARSET utf8mb4;
INSERT INTO spelled VALUES (CONCAT('é😀\\u',CHAR(31)));
