package dev.cadastre;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a warehouse of its own. */
public abstract class OnLake {
  /** One column of every type, with ordinary values that depend on {@code i}. */
  public static final String EVERY_TYPE =
      """
      i::INT AS id, i % 3 = 0 AS flag, i * 1000003 - 7 AS big, (i / 4)::FLOAT AS single, i / 7 - 3 AS real,
      (i * 1.25 - 9)::DECIMAL(9,2) AS money, (i * 12345678901234567)::DECIMAL(38,9) AS wide,
      DATE '1969-12-20' + i::INT AS day, TIMESTAMP '1969-12-31 20:00:00' + to_minutes(i * 31) AS local,
      TIMESTAMPTZ '2026-01-01 00:00:00+02' + to_minutes(i) AS instant, nullif('é' || i % 11, 'é3') AS text,
      md5(i::VARCHAR)::UUID AS code, unhex(md5(i::VARCHAR)) AS bytes, [i, NULL] AS list,
      {a: i, b: {c: 'x' || i}} AS struct, MAP {'k' || i: [{v: i}]} AS map""";

  protected Lake lake;
  protected Cadastre cadastre;

  protected Settings settings(Path folder) {
    return new Settings().warehouse(folder.resolve("warehouse"));
  }

  @BeforeEach
  void openLake(@TempDir Path folder) {
    lake = new Lake(folder, settings(folder));
    cadastre = lake.cadastre;
  }

  @AfterEach
  void closeLake() {
    lake.close();
  }
}
