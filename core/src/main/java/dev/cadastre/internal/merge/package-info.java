/** Changes rows: MERGE, UPDATE, DELETE, change files and erasure. */
@NullMarked
package dev.cadastre.internal.merge;

import org.jspecify.annotations.NullMarked;
