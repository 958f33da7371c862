/** One log for all the tables of a catalog. */
@NullMarked
package dev.cadastre.internal.workload.lake;

import org.jspecify.annotations.NullMarked;
