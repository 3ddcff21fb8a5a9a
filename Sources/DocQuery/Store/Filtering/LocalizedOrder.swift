// Collation needs all of Foundation, which nothing else in the library does.
#if canImport(ObjectiveC) || canImport(FoundationInternationalization)
    import Foundation

    extension DocumentCollection {
        /// In the order that people expect in a language: `Äpfel` beside `Apfel`, and `item 9` before `item 10`.
        public func sorted(by path: KeyPath<Document, String> & Sendable, locale: Locale, descending: Bool = false)
            -> Self
        {
            collated(in: locale, descending: descending) { $0[keyPath: path] }
        }

        /// The same for an optional property, with nil last.
        public func sorted(by path: KeyPath<Document, String?> & Sendable, locale: Locale, descending: Bool = false)
            -> Self
        {
            collated(in: locale, descending: descending) { $0[keyPath: path] }
        }

        private func collated(in locale: Locale, descending: Bool, by key: @escaping @Sendable (Document) -> String?)
            -> Self
        {
            ordered(descending: descending, by: key, use: nil) {
                $0.compare($1, options: [.caseInsensitive, .numeric], range: nil, locale: locale) == .orderedAscending
            }
        }
    }
#endif
