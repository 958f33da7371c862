/** Plain folders of data files. */
@NullMarked
package dev.cadastre.internal.folder;

import org.jspecify.annotations.NullMarked;
