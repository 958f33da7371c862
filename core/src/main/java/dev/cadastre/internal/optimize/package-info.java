/** Plans, runs and commits the rewrites that bring files into a layout. */
@NullMarked
package dev.cadastre.internal.optimize;

import org.jspecify.annotations.NullMarked;
