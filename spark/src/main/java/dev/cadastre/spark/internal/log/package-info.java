/** Turns the plans that Spark runs into a query log. */
@NullMarked
package dev.cadastre.spark.internal.log;

import org.jspecify.annotations.NullMarked;
