package dev.cadastre.internal.layout;

import java.io.Serializable;
import java.util.HexFormat;

/** A binary value, held as lower-case hex so that it is immutable and orders like its bytes. */
public record Bytes(String hex) implements Serializable {
  public static Bytes of(byte[] bytes) {
    return new Bytes(HexFormat.of().formatHex(bytes));
  }

  public byte[] toArray() {
    return HexFormat.of().parseHex(hex);
  }
}
