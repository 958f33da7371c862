package dev.cadastre;

/** What a load, an adoption, INSERT or CREATE TABLE put into a table. */
public interface WriteResult {
  String table();

  boolean created();

  long rows();

  long files();
}
