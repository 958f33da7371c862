package dev.cadastre;

/** What a query would read of one table. */
public interface ScanResult {
  String table();

  long filesTotal();

  long filesRead();

  long bytesTotal();

  long bytesRead();
}
