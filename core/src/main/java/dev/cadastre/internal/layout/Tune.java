package dev.cadastre.internal.layout;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

final class Tune {
  static final Map<String, Double> CACHE = new ConcurrentHashMap<>();

  private Tune() {}

  static double d(String name, double fallback) {
    return CACHE.computeIfAbsent(
        name, n -> Double.parseDouble(System.getProperty(n, "" + fallback)));
  }
}
