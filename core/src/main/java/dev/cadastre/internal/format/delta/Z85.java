package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.failure;

import java.nio.ByteBuffer;
import java.util.UUID;

/** ZeroMQ's Base85, in which the log spells the ids and the inline content of deletion vectors. */
final class Z85 {
  private static final String DIGITS =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

  private Z85() {}

  static String encode(UUID id) {
    ByteBuffer bytes =
        ByteBuffer.allocate(16)
            .putLong(id.getMostSignificantBits())
            .putLong(id.getLeastSignificantBits())
            .flip();
    StringBuilder text = new StringBuilder();
    while (bytes.hasRemaining()) {
      long word = Integer.toUnsignedLong(bytes.getInt());
      for (long unit = 85L * 85 * 85 * 85; unit > 0; unit /= 85) {
        text.append(DIGITS.charAt((int) (word / unit % 85)));
      }
    }
    return text.toString();
  }

  static ByteBuffer decode(String text) {
    if (text.length() % 5 != 0 || text.chars().anyMatch(digit -> DIGITS.indexOf(digit) < 0)) {
      throw failure("A Delta log has a deletion vector that is not Base85.");
    }
    ByteBuffer bytes = ByteBuffer.allocate(text.length() / 5 * 4);
    for (int start = 0; start < text.length(); start += 5) {
      bytes.putInt(
          text.substring(start, start + 5)
              .chars()
              .reduce(0, (word, digit) -> word * 85 + DIGITS.indexOf(digit)));
    }
    return bytes.flip();
  }
}
