"""Scripts of DDL, each of which leaves a table t after every statement."""

ANY = {
    "synonyms": [
        "CREATE TABLE t (a SERIAL, b INT1 ZEROFILL, c FLOAT(25), d FLOAT4, e DOUBLE PRECISION(9,3),"
        " f LONG VARBINARY, g NATIONAL CHARACTER VARYING(9), h CHAR(4) BYTE, i LONG CHAR VARYING,"
        " j CHAR(5) BINARY ASCII, k TEXT(70000) UNICODE, l BOOLEAN, m FIXED(8,3), n NCHAR(3))",
    ],
    "defaults": [
        "CREATE TABLE t (a INT DEFAULT -1 NOT NULL, b CHAR(3) DEFAULT _latin1'a' 'b' COLLATE"
        " latin1_bin, c BIT(64) DEFAULT b'101', d TIMESTAMP(3) NULL DEFAULT NOW(3)"
        " ON UPDATE NOW(3),"
        " e DOUBLE DEFAULT .5e+1, f DATE DEFAULT '2020-01-02', g INT DEFAULT (1 + (2)),"
        " h BINARY(2) DEFAULT 0xFF CHECK (h <> ')' OR TRUE), i BIGINT SERIAL DEFAULT VALUE)",
        "ALTER TABLE t ALTER a SET DEFAULT +2, ALTER COLUMN b DROP DEFAULT, ADD j INT FIRST",
    ],
    "labels": [
        "CREATE TABLE t (a ENUM(0x41, b'1000010', 'c  ', \"d\"\"\", '\\%') CHARSET utf8mb4,"
        " b SET(x'e9', 'ü', '語') CHARSET latin1, c ENUM(x'00410042', 'ж') CHARSET ucs2,"
        " d SET('語€한', 'é') CHARSET gbk, e SET('ｱ丂한', 'é') CHARSET ujis)",
    ],
    "comments": [
        "CREATE /* x */ TABLE t (a INT /*!50100 UNSIGNED */ /*!99999 , b INT */ -- , c INT\n"
        " /*M!100100 , d INT */ /*!80000 , e INT */ # , f INT\n /*! , g INT */)",
    ],
    "swaps": [
        "CREATE TABLE t (a INT PRIMARY KEY, b VARCHAR(9), É INT UNSIGNED, KEY (b), KEY (b, a))",
        "ALTER TABLE t CHANGE A É INT UNSIGNED, CHANGE é a INT, ADD c DATE AFTER É",
        "ALTER TABLE t RENAME COLUMN a TO b, RENAME COLUMN b TO a, DROP KEY b_2",
        "ALTER TABLE t MODIFY b BIGINT FIRST, DROP c, ADD c TEXT AFTER b, ORDER BY b, a DESC",
        "ALTER TABLE t DROP PRIMARY KEY, ADD (d INT, e INT, UNIQUE (d, e))",
        "CREATE UNIQUE INDEX i USING BTREE ON t (É DESC) COMMENT 'on'",
        "DROP INDEX i ON t",
    ],
    "charsets": [
        "CREATE TABLE t (a VARCHAR(9), b BLOB, c ENUM('x', 'y')) DEFAULT COLLATE = greek_bin",
        "ALTER TABLE t ADD d TEXT, DEFAULT CHARSET = cp1251",
        "ALTER TABLE t MODIFY a VARCHAR(9)",
        "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, ADD e TEXT ASCII",
    ],
    "options": [
        "CREATE TABLE t (a INT, b TEXT, CONSTRAINT PRIMARY KEY USING BTREE (a), FULLTEXT KEY (b),"
        " CONSTRAINT c CHECK (a IS NOT NULL)) ENGINE 'InnoDB', ROW_FORMAT DYNAMIC MAX_ROWS=9"
        " STATS_PERSISTENT=DEFAULT COMMENT 'select'",
        "ALTER TABLE t ENGINE=MyISAM PACK_KEYS=1, ALGORITHM=COPY, LOCK SHARED, ADD c INT, FORCE",
        "ALTER TABLE t DISABLE KEYS",
    ],
    "foreign keys": [
        "CREATE TABLE t (a INT PRIMARY KEY, b INT, c INT, d INT, FOREIGN KEY (b) REFERENCES t (a)"
        " ON DELETE SET NULL ON UPDATE NO ACTION, CONSTRAINT n FOREIGN KEY i (c) REFERENCES t (a),"
        " FOREIGN KEY j (d) REFERENCES t (a) MATCH SIMPLE)",
        "ALTER TABLE t ADD UNIQUE (b), ADD CONSTRAINT m FOREIGN KEY (d) REFERENCES t (a)",
        "ALTER TABLE t DROP FOREIGN KEY n",
    ],
    "partitions": [
        "CREATE TABLE t (a INT PRIMARY KEY) PARTITION BY RANGE (a)"
        " (PARTITION p VALUES LESS THAN (0), PARTITION q VALUES LESS THAN MAXVALUE)",
        "ALTER TABLE t REORGANIZE PARTITION p, q INTO (PARTITION r VALUES LESS THAN MAXVALUE)",
        "ALTER TABLE t ADD b INT DEFAULT 1 PARTITION BY HASH (a) PARTITIONS 3",
        "ALTER TABLE t COALESCE PARTITION 1",
        "ALTER TABLE t ADD UNIQUE (b, a) REMOVE PARTITIONING",
    ],
}

MYSQL = {
    "hidden columns": [
        "CREATE TABLE t (a INT NOT NULL, b INT AS (a DIV 2) STORED NOT NULL, c JSON,"
        " d INT INVISIBLE COLUMN_FORMAT FIXED STORAGE DISK SECONDARY_ENGINE_ATTRIBUTE '',"
        " KEY ((a DIV 2), (a DIV 3)) INVISIBLE, CHECK (a > 0) NOT ENFORCED)",
        "ALTER TABLE t ADD e INT UNSIGNED, ALTER INDEX functional_index VISIBLE",
        "ALTER TABLE t ALTER d SET VISIBLE",
        "ALTER TABLE t DROP INDEX functional_index, DROP CHECK t_chk_1",
    ],
}

MARIADB = {
    "conditions": [
        "CREATE TABLE t (a INT, b INT DEFAULT a, c INT DEFAULT CASE WHEN a THEN NULL END)",
        "ALTER TABLE IF EXISTS t WAIT 5 ADD IF NOT EXISTS a INT, ADD IF NOT EXISTS (d INT, b TEXT)",
        "SET STATEMENT sql_notes=0 FOR ALTER ONLINE TABLE t ADD e UUID, DROP IF EXISTS z",
        "ALTER TABLE t ADD f INT, MODIFY f INT UNSIGNED FIRST",
        "ALTER TABLE t DROP f, ADD F TEXT, MODIFY IF EXISTS f BIGINT",
        "CREATE OR REPLACE INDEX i ON t (a)",
        "CREATE OR REPLACE TABLE t (z TEXT COMPRESSED=zlib, y JSON, x `inet6`) `PAGE_COMPRESSED`=0",
    ],
    "long unique keys": [
        "CREATE TABLE t (a INT, b TEXT UNIQUE)",
        "ALTER TABLE t ADD c INT UNSIGNED, ADD UNIQUE (a, c) USING HASH",
        "ALTER TABLE t DROP KEY b",
    ],
    "periods": [
        "CREATE TABLE t (a INT, s DATE DEFAULT '1970-01-01' INVISIBLE, e DATE, PERIOD FOR p (s, e),"
        " UNIQUE (a, p WITHOUT OVERLAPS))",
    ],
}
