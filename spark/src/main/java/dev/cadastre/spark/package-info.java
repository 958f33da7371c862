/** Lets a Spark job keep a table's layout. */
@NullMarked
package dev.cadastre.spark;

import org.jspecify.annotations.NullMarked;
