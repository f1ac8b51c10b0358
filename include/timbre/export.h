/* TIMBRE_API marks what libtimbre exports. All its other symbols are hidden. */
#ifndef TIMBRE_EXPORT_H
#define TIMBRE_EXPORT_H

#define TIMBRE_API __attribute__((visibility("default")))

#endif
