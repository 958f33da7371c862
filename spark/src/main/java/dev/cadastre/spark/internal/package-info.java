/** Runs rewrites on Spark's executors. */
@NullMarked
package dev.cadastre.spark.internal;

import org.jspecify.annotations.NullMarked;
