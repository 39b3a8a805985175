-- Columns for hashed masks, for TINYINT(1) as a boolean, and with comments.
-- server: any
SET NAMES utf8mb4;
CREATE TABLE t (id INT PRIMARY KEY COMMENT 'the key', mail VARCHAR(100), `long` MEDIUMTEXT, short CHAR(5), n INT,
 name VARCHAR(40) DEFAULT 'nobody', code TEXT, e ENUM('a','b'), note VARCHAR(9) COMMENT 'say "why"',
 flag TINYINT(1), `full` TINYINT(1) NOT NULL DEFAULT 1, far TINYINT, other TINYINT(1), `1st` INT)
 DEFAULT CHARSET utf8mb4 COMMENT 'people';
INSERT INTO t VALUES (1,'a@example.com','x','y',1,'é','z','a','',0,1,1,1,1),
 (2,CONCAT('é😀',CHAR(0)),REPEAT('long',20000),'',2,'😀','','b',NULL,5,0,5,5,2),
 (3,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,-1,NULL,NULL,NULL);
UPDATE t SET mail='b@example.com' WHERE id=1;
