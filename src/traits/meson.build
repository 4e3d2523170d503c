# Each `auto` leaves the choice to the target's `tracer/config.hpp`.
trait_args = []
foreach trait, macro : {'reclaim': 'TRACER_RECLAIM=reclaim_@0@_t',
                        'slot': 'TRACER_SLOT=@0@_slot_t',
                        'guard': 'TRACER_GUARD=@0@_guard_t'}
  if get_option(trait) != 'auto'
    trait_args += '-D' + macro.format(get_option(trait) == 'none' ? 'no' : get_option(trait))
  endif
endforeach
if not get_option('spin_wait_safe').auto()
  trait_args += '-DTRACER_SPIN_WAIT_SAFE=@0@'.format(get_option('spin_wait_safe').enabled())
endif

parts = on_linux ? [] : get_option('parts')
foreach part : parts
  trait_args += '-DTRACER_@0@=true'.format(part.to_upper())
endforeach
# Every other part builds on the extensions.
if not on_linux and parts.length() == 0
  trait_args += '-DTRACER_EXTENSIONS=false'
endif

core_only = get_option('core_only') or not on_linux
if not core_only and not (get_option('reclaim') in ['auto', 'qsbr'] and get_option('guard') in ['auto', 'mutex'])
  error('libtracer.so is used from many threads, which needs -Dreclaim=qsbr and -Dguard=mutex. ' +
        'Add -Dcore_only=true to build the core alone with these traits.')
endif
if not on_linux and get_option('guard') == 'mutex'
  error('-Dguard=mutex needs Linux. Without an operating system, choose critical or none.')
endif
