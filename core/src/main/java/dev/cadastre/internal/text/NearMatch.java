package dev.cadastre.internal.text;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the name that the user probably meant. */
public final class NearMatch {
  private static final int NAMES_LISTED = 12;

  private NearMatch() {}

  /** A sentence, with a leading space, that suggests a near name or lists the known ones. */
  public static String hint(String typed, Collection<String> known) {
    Optional<String> nearest = nearest(typed, known);
    if (nearest.isPresent()) {
      return " Did you mean '" + nearest.get() + "'?";
    }
    if (known.isEmpty()) {
      return "";
    }
    String listed = known.stream().limit(NAMES_LISTED).collect(joining(", "));
    return " Known: " + listed + (known.size() > NAMES_LISTED ? ", ..." : ".");
  }

  public static Optional<String> nearest(String typed, Collection<String> known) {
    int allowed = Math.max(1, Math.min(typed.length() / 3 + 1, 3));
    return known.stream()
        .filter(name -> Math.abs(name.length() - typed.length()) <= allowed)
        .filter(name -> distance(typed, name) <= Math.min(allowed, typed.length() - 1))
        .min(Comparator.comparingInt(name -> distance(typed, name)));
  }

  private static int distance(String first, String second) {
    String a = first.toLowerCase(Locale.ROOT);
    String b = second.toLowerCase(Locale.ROOT);
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
