-- Exercises much of PostgreSQL, prints only what is the same in every run, and leaves nothing.
CREATE TABLE words AS
  SELECT n, 'word' || n * n % 977 AS word, round(n / 7.0, 3) AS share
  FROM generate_series(1, 3000) n;
ALTER TABLE words ADD PRIMARY KEY (n);
CREATE INDEX ON words USING hash (word);
CREATE INDEX ON words USING gin (to_tsvector('english', word));
ANALYZE words;

-- Errors leave by siglongjmp.
CREATE FUNCTION failures() RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  caught int := 0;
BEGIN
  FOR i IN 0..40 LOOP
    BEGIN
      INSERT INTO words VALUES (100 / (i % 4));
    EXCEPTION WHEN division_by_zero OR unique_violation THEN
      caught := caught + 1;
    END;
  END LOOP;
  RETURN caught;
END $$;
SELECT 'exceptions', failures();

-- A timer's signal ends this one.
SET statement_timeout = '50ms';
\set ON_ERROR_STOP off
SELECT pg_sleep(1000);
\echo timeout :SQLSTATE
\set ON_ERROR_STOP on
\c

SELECT 'expressions', count(*), max(regexp_replace(word, '(\d)(\d)', '\2\1'))
  FROM words WHERE word ~ 'word(\d)\d*\1$';
SELECT 'cryptography', sha256(convert_to(string_agg(md5(word), '' ORDER BY n), 'UTF8')) FROM words;
SELECT 'formats', jsonb_path_query(jsonb_agg(words ORDER BY n), '$[99]'),
       xpath('count(//w)', xmlelement(name ws, xmlagg(xmlelement(name w, word))))
  FROM words;

CREATE TABLE texts (a text COMPRESSION pglz, b text COMPRESSION lz4);
INSERT INTO texts SELECT string_agg(word, ' ' ORDER BY n), string_agg(word, '' ORDER BY n) FROM words;
SELECT 'compression', pg_column_size(a), pg_column_size(b), md5(a || b) FROM texts;

-- This sorts on disk.
SET work_mem = '64kB';
SELECT 'joins', sum(place) FROM (
  SELECT rank() OVER (ORDER BY a.share * b.share) AS place FROM words a JOIN words b USING (word)
  WHERE a.n < 1000) ranked;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT 'workers', count(DISTINCT word), sum(sqrt(share)) FROM words WHERE n % 3 = 0;
RESET ALL;

BEGIN;
UPDATE words SET share = 0 WHERE n % 2 = 0;
ROLLBACK;
DELETE FROM words WHERE n % 5 = 0;
VACUUM words;
CHECKPOINT;
COPY (SELECT word FROM words) TO PROGRAM 'sort > sorted';
SELECT 'processes', md5(pg_read_file('sorted'));

SET jit_above_cost = 0;
SELECT 'compilation', sum(n * 2 + length(word)) FROM words WHERE share > 10;
RESET ALL;

DROP TABLE words, texts;
DROP FUNCTION failures;
\echo done
