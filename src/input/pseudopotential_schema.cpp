// Every element and attribute of a pseudopotential file.
#include "input/schema.hpp"

namespace splitqmc::schema {
namespace {

using Use = Rule::Use;

constexpr std::string_view angular_momenta = "0,s|1,p|2,d|3,f|4,g|5,h|6,i|7,j";

constexpr std::array root{ignored("version")};
constexpr std::array header{
    text("symbol"),
    integer("atomic-number", 0, 200),
    real("zval", 0, 1000).required(),
    ignored("relativistic,polarized,creator,flavor,core-corrections,xc-functional-type,"
            "xc-functional-parametrization,parametrization"),
};
constexpr std::array grid{
    choice("type", "linear|log").required(),
    integer("npts", 4, 1e7).required(),
    real("ri", 0, 1e6),
    real("rf", positive, 1e6),
    real("scale", positive, 1e6),
    real("step", positive, 10),
    choice("units", "bohr").otherwise("lengths in other units than bohr"),
    ignored("name,id"),
};
constexpr std::array semilocal{
    choice("units", "hartree,hartrees,Ha|rydberg,rydbergs,Ry"),
    choice("format", "r*V|V"),
    choice("l-local", angular_momenta),
    integer("nrule", 1, 8),
    integer("npots-down", 0, 100),
    integer("npots-up", 0, 0).otherwise("a spin-dependent potential"),
    ignored("npots-so"),
};
constexpr std::array channel{
    choice("l", angular_momenta).required(),
    real("cutoff", 0, 1e6),
    ignored("principal-n,principle-n,spin,occupation"),
};
constexpr std::array data{real("values").content(), ignored("size")};

constexpr std::array rules{
    Rule{.key = "pseudo",
         .tags = "pseudo",
         .fields = root,
         .children = "header,grid,semilocal,unused,L2,local"},
    Rule{.key = "header", .tags = "header", .fields = header},
    Rule{.key = "grid", .tags = "grid", .fields = grid},
    Rule{.key = "semilocal", .tags = "semilocal", .fields = semilocal, .children = "vps,vps_so"},
    Rule{.key = "vps", .tags = "vps", .fields = channel, .children = "radfunc"},
    Rule{.key = "radfunc", .tags = "radfunc", .children = "grid,data"},
    Rule{.key = "data", .tags = "data", .fields = data},
    Rule{.key = "unused",
         .tags = "pseudowave-functions,valence-charge,pseudocore-charge",
         .use = Use::ignored},
    Rule{.key = "vps_so", .tags = "vps_so", .use = Use::refused, .feature = "a spin-orbit potential"},
    Rule{.key = "L2", .tags = "L2", .use = Use::refused, .feature = "an L2 potential"},
    Rule{.key = "local",
         .tags = "local",
         .use = Use::refused,
         .feature = "a potential without <semilocal> channels"},
};

}  // namespace

Schema pseudopotential_schema() { return rules; }

}  // namespace splitqmc::schema
