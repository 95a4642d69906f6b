-- This can only end if its first line is seen while it runs, as the test then creates the table.
\echo waiting for the table seen
DO $$ BEGIN
  FOR attempt IN 1..1200 LOOP
    EXIT WHEN EXISTS (SELECT FROM pg_class WHERE relname = 'seen');
    PERFORM pg_sleep(0.1);
  END LOOP;
END $$;
ALTER TABLE seen ADD COLUMN migrated int;
